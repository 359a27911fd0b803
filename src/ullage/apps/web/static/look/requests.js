// Sends a file to the server. Whatever goes wrong becomes an error whose message is whole sentences.
import { sentences } from "./words.js";

// The card's heading already names the file.
const NAME = "the file";

/** The server's errors read "subject: cause: fix", where the subject is the file or one of the `options`. */
function withoutSubject(message, options) {
  const [subject, ...rest] = message.split(": ");
  return [NAME, ...options].includes(subject) ? rest.join(": ") : message;
}

async function ask(address, request, options = []) {
  let response, answer;
  try {
    response = await fetch(address, request);
    answer = await response.json();
  } catch {
    throw new Error("It could not be sent. Is the file still there, and is ullage serve still running?");
  }
  if (!response.ok) throw new Error(sentences(withoutSubject(answer.error, options)));
  return answer;
}

/** Gives the answer of `api/ROUTE` to `file`, with the options in `query`. */
export async function post(route, file, query, signal) {
  // A browser sends all of a file before it reads the refusal.
  const mostBytes = (await ask("api/limits", { signal }))[route];
  if (file.size > mostBytes) throw new Error(`It is over the limit of ${mostBytes / 1e6} MB.`);
  const address = `api/${route}?${new URLSearchParams({ name: NAME, ...query })}`;
  return ask(address, { method: "POST", body: file, signal }, Object.keys(query));
}

// The Look view: files go in, and a card comes out for each.
import { byId, html } from "./dom.js";
import { showRecording } from "./recording.js";
import { showScene } from "./scene.js";

const PHOTO = /\.(jpe?g|png|webp|tiff?|hei[cf]|bmp|gif)$/i;
const MOST_FILES = 100;
let batch;

async function ask(file, address, request) {
  const response = await fetch(address, request).catch(() => {
    throw new Error(`${file.name}: it could not be sent. Is it a file, and is ullage serve still running?`);
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function post(route, file, query, signal) {
  // A browser sends all of a file before it reads the refusal.
  const mostBytes = (await ask(file, "api/limits", { signal }))[route];
  if (file.size > mostBytes) throw new Error(`${file.name}: it is over the limit of ${mostBytes / 1e6} MB`);
  const address = `api/${route}?${new URLSearchParams({ name: file.name, ...query })}`;
  return ask(file, address, { method: "POST", body: file, signal });
}

/** Fills `card`, and gives a few words on what was found. */
async function read(file, card, signal) {
  if (file.type.startsWith("image/") || PHOTO.test(file.name)) {
    const look = (query) => post("look", file, query, signal);
    return showScene(card, await look({}), look);
  }
  return showRecording(card, await post("listen", file, {}, signal));
}

async function readAll(files) {
  if (!files.length) return;
  location.hash = "#look";
  const progress = byId("progress");
  if (files.length > MOST_FILES) {
    progress.textContent = `That is ${files.length} files, and the limit is ${MOST_FILES} at a time.`;
    return;
  }
  batch?.abort();
  const { signal } = (batch = new AbortController());
  byId("results").replaceChildren();
  let [outcome, failures] = ["", 0];
  for (const [index, file] of files.entries()) {
    progress.textContent = `Reading ${file.name}${files.length > 1 ? `, ${index + 1} of ${files.length}` : ""}…`;
    const body = html("div", { class: "group" });
    try {
      outcome = await read(file, body, signal);
    } catch (error) {
      outcome = error.message;
      failures++;
      body.append(html("p", { class: "error" }, error.message));
    }
    if (signal.aborted) return;
    byId("results").append(html("article", { class: "card" }, html("h3", {}, file.name || "Untitled"), body));
  }
  progress.textContent = files.length === 1 ? outcome : `Read ${files.length - failures} of ${files.length} files.`;
}

for (const [button, input] of [["choose", "files"], ["take", "camera"]].map((ids) => ids.map(byId))) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    readAll([...input.files]);
    input.value = "";
  });
}
// Only a phone or a tablet opens its camera for that input.
byId("take").hidden = !matchMedia("(any-pointer: coarse)").matches;

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") readAll([...event.dataTransfer.files]);
  });
}
addEventListener("paste", ({ clipboardData }) => readAll([...clipboardData.files]));

// Gives each file a card, and reads the files one at a time. New files wait their turn, and no result is dropped.
import { byId, html } from "../dom.js";
import { button } from "./fields.js";
import { showPhoto } from "./photo.js";
import { showRecording } from "./recording.js";
import { post } from "./requests.js";
import { showVideo } from "./video.js";

const MOST_WAITING = 100;
const [progress, results] = [byId("progress"), byId("results")];
// The cards since the queue was last idle. Those that have no `outcome` yet are unread.
let batch = [];

const unread = () => batch.filter((card) => !card.outcome);

class Card {
  outcome = null;
  failed = false;
  #file;
  #closing = new AbortController();
  #body = html("div", { class: "group" }, html("p", { class: "soft" }, "Waiting its turn."));

  constructor(file) {
    this.#file = file;
    this.name = file.name || "Untitled";
    const close = button("Close", () => this.#close(), { class: "quiet", "aria-label": `Close ${this.name}` });
    const title = html("div", { class: "title" }, html("h3", {}, this.name), close);
    this.element = html("article", { class: "card" }, title, this.#body);
  }

  async read() {
    const send = (route, query = {}) => post(route, this.#file, query, this.#closing.signal);
    this.#body.firstChild.textContent = "Reading…";
    try {
      const { photo, recording, video } = await send("read");
      this.#body.replaceChildren();
      const outcomes = [
        photo && showPhoto(this.#body, photo, (query) => send("look", query)),
        recording && showRecording(this.#body, recording),
        video && showVideo(this.#body, video, (query) => send("watch", query)),
      ];
      this.outcome = outcomes.filter(Boolean).join(" ");
    } catch ({ message }) {
      [this.outcome, this.failed] = [message, true];
      this.#body.replaceChildren(html("p", { class: "error" }, message));
    }
  }

  #close() {
    this.#closing.abort();
    batch = batch.filter((card) => card !== this);
    const neighbour = this.element.nextElementSibling ?? this.element.previousElementSibling;
    this.element.remove();
    (neighbour?.querySelector("button") ?? byId("choose")).focus();
    showProgress();
  }
}

function showProgress() {
  const [next] = unread();
  if (next) {
    const place = batch.length > 1 ? `, ${batch.indexOf(next) + 1} of ${batch.length}` : "";
    progress.textContent = `Reading ${next.name}${place}…`;
  } else if (batch.length > 1) {
    progress.textContent = `Read ${batch.filter((card) => !card.failed).length} of ${batch.length} files.`;
  } else {
    progress.textContent = batch[0]?.outcome ?? "";
  }
}

let reading = false;

async function readUnread() {
  reading = true;
  const startY = scrollY;
  for (let card; (card = unread()[0]); showProgress()) {
    await card.read();
    // A phone shows the first answer whole, unless its user has moved on.
    if (card === batch[0] && scrollY === startY) card.element.scrollIntoView({ block: "nearest" });
  }
  reading = false;
}

export function readFiles(files) {
  const waiting = unread().length + files.length;
  if (waiting > MOST_WAITING) {
    progress.textContent = `Those were not taken. That would be ${waiting} files to read, and the limit is ${MOST_WAITING}.`;
    return;
  }
  const cards = files.map((file) => new Card(file));
  batch = [...(reading ? batch : []), ...cards];
  results.prepend(...cards.map((card) => card.element));
  showProgress();
  if (!reading) readUnread();
}

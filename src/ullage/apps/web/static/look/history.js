// Carries out corrections, says how each went, and lists them, each with its Undo.
import { html } from "../dom.js";
import { button } from "./fields.js";

export class History {
  #corrections;
  #changed;
  #status = html("p", { role: "status" });
  #list = html("ul", { class: "history", "aria-label": "Your corrections" });
  element = html("div", { class: "group" }, this.#status, this.#list);

  /** `changed` is called when the scene of `corrections` is a new one. */
  constructor(corrections, changed) {
    [this.#corrections, this.#changed] = [corrections, changed];
  }

  /** Makes a correction, and tells whether the server took it. */
  make(correction) {
    return this.#follow(this.#corrections.make(correction), correction.words);
  }

  /** Clears an error that no longer applies. */
  dismiss() {
    if (this.#status.className === "error") this.#say("unseen", "");
  }

  async #follow(change, words) {
    this.#say("soft", "Looking again…");
    try {
      await change;
    } catch ({ message }) {
      this.#say("error", `${message} Nothing was changed.`);
      this.#status.scrollIntoView({ block: "nearest" });
      return false;
    }
    // The list shows it to the eye.
    this.#say("unseen", words);
    this.#changed();
    return true;
  }

  #say(style, text) {
    [this.#status.className, this.#status.textContent] = [style, text];
  }

  update() {
    const items = this.#corrections.current.reverse().map((correction) => {
      const undo = () => this.#follow(this.#corrections.undo(correction), `Undone. ${correction.words}`);
      const about = { class: "quiet", "aria-label": `Undo: ${correction.words}` };
      return html("li", {}, html("span", {}, correction.words), button("Undo", undo, about));
    });
    this.#list.replaceChildren(...items);
    this.#list.hidden = !items.length;
  }
}

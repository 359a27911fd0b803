// Shows one panel at a time, after the tabs pattern of WAI-ARIA.
import { html } from "../dom.js";
import { button } from "./fields.js";

let madeCount = 0;

export class Tabs {
  #panels;
  #tabs;
  #pages;
  #changed;

  /** Each of `panels` has a `title` and an `element`. `changed` is called when another is opened. */
  constructor(panels, changed) {
    [this.#panels, this.#changed] = [panels, changed];
    const ids = panels.map(() => `tab-${madeCount++}`);
    this.#tabs = panels.map((panel, index) =>
      button(panel.title, () => this.open(panel), { role: "tab", id: ids[index], "aria-controls": `${ids[index]}-page` }),
    );
    this.#pages = panels.map((panel, index) =>
      html("div", { role: "tabpanel", id: `${ids[index]}-page`, "aria-labelledby": ids[index], tabindex: 0 }, panel.element),
    );
    const list = html("div", { role: "tablist", "aria-label": "Questions and corrections" }, ...this.#tabs);
    list.addEventListener("keydown", (event) => this.#step(event));
    this.element = html("div", { class: "group" }, list, ...this.#pages);
    this.#show(panels[0]);
  }

  open(panel) {
    this.#show(panel);
    this.#changed();
  }

  focus() {
    this.#tabs[this.#panels.indexOf(this.current)].focus({ preventScroll: true });
  }

  #show(panel) {
    this.current = panel;
    this.#panels.forEach((each, index) => {
      this.#pages[index].hidden = each !== panel;
      this.#tabs[index].tabIndex = each === panel ? 0 : -1;
      this.#tabs[index].setAttribute("aria-selected", each === panel);
    });
  }

  #step(event) {
    const at = this.#panels.indexOf(this.current);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.open(this.#panels.at(next % this.#panels.length));
    this.focus();
  }
}

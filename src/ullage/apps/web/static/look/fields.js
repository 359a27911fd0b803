// The small controls that the Look view's panels are made of.
import { html } from "../dom.js";

export const LENGTH_UNITS = { cm: "cm", mm: "mm", in: "inches" };
export const VOLUME_UNITS = { ml: "mL", l: "litres", floz: "US fl oz" };

export const labelled = (text, field) => html("label", {}, text, field);
export const row = (...children) => html("div", { class: "row" }, ...children);
export const hint = (text = "") => html("p", { class: "soft" }, text);

export function button(text, press, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  // The second click of a double click would act on whatever has taken the first one's place.
  element.addEventListener("click", ({ detail }) => detail < 2 && press());
  return element;
}

export function form(submit, ...children) {
  const element = html("form", { class: "group" }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/** Gives `menu` its options from `{ value: text }`, and returns it. */
export function withOptions(menu, texts) {
  menu.replaceChildren(...Object.entries(texts).map(([value, text]) => html("option", { value }, text)));
  return menu;
}

/** A number and its unit. The server reads it, so a decimal comma or a typed unit works too. */
export class Quantity {
  number = html("input", { type: "text", inputmode: "decimal", autocomplete: "off", required: "", pattern: "[^;=]*\\d[^;=]*" });
  #unit = html("select");

  constructor(label, units) {
    this.number.title = "A number, such as 12.5";
    this.offer(units);
    this.element = row(labelled(label, this.number), labelled("Unit", this.#unit));
  }

  /** Changes the choice of units, and keeps the chosen one if it is among them. */
  offer(units) {
    const chosen = this.#unit.value;
    withOptions(this.#unit, units);
    if (chosen in units) this.#unit.value = chosen;
  }

  /** The quantity as the API takes it, and as a person reads it. */
  read() {
    const typed = this.number.value.trim();
    if (!/[\d.,]$/.test(typed)) return { value: typed, words: typed };
    return { value: typed + this.#unit.value, words: `${typed} ${this.#unit.selectedOptions[0].text}` };
  }
}

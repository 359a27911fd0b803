// The panel in which the user says what a container holds and whether it has a lid, or adjusts or removes it.
import { html } from "../dom.js";
import { addButton, adjustButton } from "./boxes.js";
import { Quantity, button, form, row } from "./fields.js";
import { hasLid, isEmpty } from "./statements.js";
import { contentOf, nameOf } from "./words.js";

const CONTENT_UNITS = { "%": "% full", ml: "mL", mm: "mm to rim" };

export function correctPanel(card) {
  const { subject } = card;
  const summary = html("output", { class: "content" });
  const empty = button("It is empty", () => card.correct(isEmpty(subject.container)));
  const lid = button("", () => card.correct(hasLid(subject.container, !subject.container.covered)));
  const remove = button("Remove it", () =>
    card.correct({ option: "remove", id: subject.container.id, words: `Removed ${nameOf(subject.container)}.` }),
  );
  const amount = new Quantity("Its content", CONTENT_UNITS);
  const sayAmount = () => {
    const { value, words } = amount.read();
    card.correct({ option: "fill", id: subject.container.id, value, words: `The content of ${nameOf(subject.container)} is ${words}.` });
  };
  const amountForm = form(sayAmount, amount.element, html("button", {}, "Use this content"));
  const buttons = html("div", { class: "row wrapping" }, empty, lid, adjustButton(card), remove);
  const controls = html("div", { class: "group" }, subject.menu("Container to correct"), summary, buttons, amountForm);
  return {
    title: "Correct",
    element: html("div", { class: "group" }, controls, row(addButton(card))),
    update() {
      const { container } = subject;
      controls.hidden = !container;
      if (!container) return;
      summary.textContent = contentOf(container);
      lid.textContent = container.covered ? "Its lid is off" : "It has a lid";
      // Without a shape that could be read, the server cannot use a content.
      empty.hidden = amountForm.hidden = container.rim_px === null;
    },
    pick: (id) => subject.choose(id),
    picked: () => [subject.container],
  };
}

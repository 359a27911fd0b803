// The panel that gives the photo a true scale: with any number of known sizes, or with a ruler.
import { html } from "../dom.js";
import { LENGTH_UNITS, Quantity, VOLUME_UNITS, form, hint, labelled, row, withOptions } from "./fields.js";
import { rulerButton } from "./ruler.js";
import { capacityOf, nameOf } from "./words.js";

// Each option of api/look that is a size.
const SIZES = {
  height: "Depth inside",
  top: "Mouth inside",
  bottom: "Base inside",
  width: "Width inside",
  outer_height: "Height outside",
  outer_top: "Mouth outside",
  outer_bottom: "Base outside",
  outer_width: "Width outside",
  capacity: "Capacity to the brim",
};

export function sizePanel(card) {
  const { subject } = card;
  const size = withOptions(html("select"), SIZES);
  const amount = new Quantity("It measures", LENGTH_UNITS);
  size.addEventListener("change", () => amount.offer(size.value === "capacity" ? VOLUME_UNITS : LENGTH_UNITS));
  const summary = html("output", { class: "capacity" });

  async function saySize() {
    const [{ container }, { value, words }] = [subject, amount.read()];
    const said = `${SIZES[size.value]} of ${nameOf(container)} is ${words}.`;
    if (await card.correct({ option: size.value, id: container.id, value, words: said })) amount.number.value = "";
  }

  const controls = form(
    saySize,
    summary,
    row(subject.menu("Measured container"), labelled("Size that you know", size)),
    amount.element,
    row(html("button", { class: "primary" }, "Use this size"), rulerButton(card)),
  );
  const help = hint("A photo has no scale. Give as many sizes as you know, or lay a ruler over a coin or a card.");
  return {
    title: "Size",
    element: html("div", { class: "group" }, controls, help),
    update() {
      controls.hidden = !subject.container;
      if (subject.container) summary.textContent = capacityOf(subject.container);
    },
    pick: (id) => subject.choose(id),
    picked: () => [subject.container],
  };
}

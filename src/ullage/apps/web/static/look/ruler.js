// The button that lays a ruler over something of known length.
import { html } from "../dom.js";
import { LENGTH_UNITS, Quantity, button, labelled, withOptions } from "./fields.js";

// A card's sides are those of ISO/IEC 7810 ID-1.
const THINGS = {
  "85.6mm": "A bank card's long side",
  "53.98mm": "A bank card's short side",
  "23.25mm": "A 1 euro coin",
  "25.75mm": "A 2 euro coin",
  "24.26mm": "A US quarter",
  "28.4mm": "A 2 pound coin",
  other: "Another length",
};

export function rulerButton(card) {
  const thing = withOptions(html("select"), THINGS);
  const length = new Quantity("Its length", LENGTH_UNITS);
  const showLength = () => (length.element.hidden = length.number.disabled = thing.value !== "other");
  thing.addEventListener("change", showLength);
  showLength();

  function accept(edges) {
    const known = { value: thing.value, words: THINGS[thing.value].replace("A", "a") };
    const { value, words } = thing.value === "other" ? length.read() : known;
    return card.correct({ option: "ruler", edges, value: `${edges}=${value}`, words: `The ruler spans ${words}.` });
  }

  return button("Place a ruler", () => {
    const [width, height] = card.picture.size;
    card.place({
      shape: "ruler",
      edges: card.ruler ?? [0.4 * width, 0.85 * height, 0.6 * width, 0.85 * height],
      title: "Place a ruler",
      help: "Drag from one end to the other of something beside the containers. Cross a coin at its widest.",
      fields: [labelled("The ruler spans", thing), length.element],
      accept,
    });
  });
}

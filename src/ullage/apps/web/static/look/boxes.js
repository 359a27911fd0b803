// The buttons that draw a box around a container that was missed, and adjust one that is wrong.
import { button } from "./fields.js";
import { nameOf } from "./words.js";

const HELP = "Drag a box around it, with any handle or stem inside, or move the corners.";

/** The box as the API takes it, whichever way it was dragged. */
const ordered = ([x1, y1, x2, y2]) => [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)].join();

export function addButton(card) {
  return button("Add a container", () => {
    const id = card.corrections.nextId;
    const [width, height] = card.picture.size;
    card.place({
      shape: "box",
      edges: [0.4 * width, 0.35 * height, 0.6 * width, 0.65 * height],
      title: "Add a container",
      help: HELP,
      async accept(edges) {
        const taken = await card.correct({ option: "add", id, value: ordered(edges), words: `Added container ${id + 1}.` });
        if (taken) card.subject.choose(id);
        return taken;
      },
    });
  });
}

export function adjustButton(card) {
  return button("Adjust its box", () => {
    const { container } = card.subject;
    const words = `Adjusted the box of container ${container.id + 1}.`;
    card.place({
      shape: "box",
      edges: container.box,
      title: `Adjust the box of ${nameOf(container)}`,
      help: HELP,
      accept: (edges) => card.correct({ option: "box", id: container.id, value: ordered(edges), words }),
    });
  });
}

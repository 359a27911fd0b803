// The panel that lists each container's capacity and content.
import { html } from "../dom.js";
import { addButton } from "./boxes.js";
import { hint } from "./fields.js";
import { capacityOf, contentOf, titleOf } from "./words.js";

export function countOf({ length }) {
  if (length === 0) return "No container was found.";
  return length === 1 ? "One container found." : `${length} containers found.`;
}

function describe(container, isPicked) {
  const lines = [html("strong", {}, titleOf(container)), html("p", {}, contentOf(container)), hint(capacityOf(container))];
  return html("li", isPicked ? { class: "picked" } : {}, ...lines);
}

export function foundPanel(card) {
  const [list, note] = [html("ol", { class: "found" }), html("p")];
  return {
    title: "Found",
    element: html("div", { class: "group" }, list, note, addButton(card)),
    update({ containers, left_out: leftOut }) {
      list.replaceChildren(...containers.map((each) => describe(each, each === card.subject.container)));
      list.hidden = !containers.length;
      note.hidden = containers.length > 0 && !leftOut;
      note.textContent = leftOut ? `${leftOut} smaller ones are left out.` : countOf(containers);
    },
    pick: (id) => card.subject.choose(id),
    picked: () => [card.subject.container],
  };
}

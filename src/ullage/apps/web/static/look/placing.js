// The form that goes with a draft box or ruler. Its sliders do for a keyboard what dragging does for a pointer.
import { html } from "../dom.js";
import { Draft } from "./draft.js";
import { button, form, hint, labelled, row } from "./fields.js";

const SLIDERS = {
  box: ["Left", "Top", "Right", "Bottom"],
  ruler: ["First end, across", "First end, down", "Second end, across", "Second end, down"],
};

/**
 * Lets the user place a `shape`, "box" or "ruler", which starts at `edges`, with any further `fields`.
 * `accept(edges)` tells whether they were taken. `ended` is called then, or when the user cancels.
 */
export function placingForm(picture, { shape, edges, title, help, fields = [], accept }, ended) {
  const sliders = SLIDERS[shape].map(() => html("input", { type: "range", min: 0, max: 100, step: 0.2 }));
  const confirm = html("button", { class: "primary" }, `Use this ${shape}`);
  function showEdges() {
    confirm.setCustomValidity(draft.isTooSmall ? `The ${shape} is too small. Drag it out further.` : "");
    sliders.forEach((slider, place) => {
      const percent = (100 * draft.edges[place]) / picture.size[place % 2];
      slider.value = percent;
      slider.setAttribute("aria-valuetext", `${percent.toFixed(1)} % from the ${place % 2 ? "top" : "left"}`);
    });
  }
  const draft = new Draft(picture, shape, edges, showEdges);
  sliders.forEach((slider, place) =>
    slider.addEventListener("input", () => {
      draft.set(place, (slider.value * picture.size[place % 2]) / 100);
      showEdges();
    }),
  );
  showEdges();

  const end = () => {
    if (!element.isConnected) return;
    draft.remove();
    element.remove();
    ended();
  };
  const submit = async () => (await accept(draft.edges.map((edge) => Math.floor(10 * edge) / 10))) && end();
  const controls = sliders.map((slider, place) => labelled(SLIDERS[shape][place], slider));
  const element = form(
    submit,
    html("h4", { tabindex: -1 }, title),
    hint(help),
    ...fields,
    row(confirm, button("Cancel", end)),
    html("details", {}, html("summary", {}, "Place it with sliders"), html("div", { class: "sliders" }, ...controls)),
  );
  element.addEventListener("keydown", ({ key }) => key === "Escape" && end());
  return element;
}

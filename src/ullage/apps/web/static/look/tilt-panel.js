// The panel that tilts a container, and says what remains in it.
import { html, sentence, svg } from "../dom.js";
import { Choice } from "./choice.js";
import { button, labelled, row } from "./fields.js";
import { hasLid } from "./statements.js";
import { drawTilted } from "./tilted.js";
import { nameOf, percent, titleOf, unseenContent } from "./words.js";

function remains(tilt, degrees) {
  if (tilt.pours_from_deg === null) return "nothing pours, because it is empty";
  const left = `${Math.round(tilt.liquid_ml[degrees])}\u00a0mL remains (${percent(tilt.fill[degrees])}\u00a0% full)`;
  return `at ${degrees}°, about ${left}. It starts to pour at ${Math.round(tilt.pours_from_deg)}°`;
}

function verdict({ tilts, uncovered_tilts: uncoveredTilts }, container, degrees) {
  if (container.fill === null) return unseenContent(container);
  if (!container.covered) return sentence(remains(tilts[container.index], degrees));
  return `${titleOf(container)} has a lid or a cap on. With that off, ${remains(uncoveredTilts[container.index], degrees)}.`;
}

export function tiltPanel(card) {
  const choice = new Choice(card.update);
  const slider = html("input", { type: "range", min: 0, max: 180, value: 0 });
  const [answer, drawing] = [html("output", { class: "tilt" }), svg("svg", { class: "tilted", "aria-hidden": true })];
  const uncover = button("", () => card.correct(hasLid(choice.container, false)));
  const fill = button("Say how full", () => card.open(card.correctPanel, choice.container));
  const fields = row(choice.menu("Container to tilt"), labelled("Tilt", slider));

  function show() {
    const [{ scene }, { container }, degrees] = [card.corrections, choice, Number(slider.value)];
    const tilt = container && scene.tilts[container.index];
    slider.setAttribute("aria-valuetext", `${degrees} degrees`);
    answer.textContent = container ? verdict(scene, container, degrees) : "This question needs a container.";
    fields.hidden = !container;
    uncover.hidden = tilt?.needs !== "uncovered";
    fill.hidden = tilt?.needs !== "fill";
    // A container that is not upright has no shape to tilt.
    slider.disabled = drawing.toggleAttribute("hidden", !container?.rim_px);
    if (!container) return;
    uncover.textContent = `Open ${nameOf(container)}`;
    drawTilted(drawing, container, degrees, tilt);
  }

  slider.addEventListener("input", show);
  return {
    title: "Tilt",
    element: html("div", { class: "group" }, fields, html("div", { class: "tilting" }, drawing, answer), row(uncover, fill)),
    update({ containers }) {
      // It opens on a container that has something to pour, if there is one.
      choice.offer([...containers].sort((one, other) => !one.fill - !other.fill));
      show();
    },
    pick: (id) => choice.choose(id),
    picked: () => [choice.container],
  };
}

// The panel that asks whether one container's content fits into another.
import { html, ranged, sentence } from "../dom.js";
import { Choice } from "./choice.js";
import { button, hint, row } from "./fields.js";
import { hasLid, isEmpty } from "./statements.js";
import { nameOf, titleOf, unseenContent } from "./words.js";

function margin({ margin_ml: marginMl, margin_range_ml: [lowMl, highMl] }) {
  if (lowMl > 0) return `there would be about ${ranged(marginMl, [lowMl, highMl], "mL")} to spare`;
  if (highMl < 0) return `about ${ranged(-marginMl, [-highMl, -lowMl], "mL")} would overflow`;
  const guess = `${Math.round(Math.abs(marginMl))}\u00a0mL ${marginMl < 0 ? "too much" : "to spare"}`;
  return `the best guess is ${guess}, in a range from ${Math.round(-lowMl)}\u00a0mL too much to ${Math.round(highMl)}\u00a0mL to spare`;
}

/** Gives the answer in words, and then the buttons that could settle it. */
function verdict(card, fit, pair) {
  if (fit.answer === "yes") return [`Yes, it fits. ${sentence(margin(fit))}`];
  if (fit.answer === "no") return [`No, it does not fit. ${sentence(margin(fit))}`];
  if (fit.margin_ml === null) {
    const unseen = pair.find(({ fill }) => fill === null);
    const empty = button(`${titleOf(unseen)} is empty`, () => card.correct(isEmpty(unseen)));
    const other = button("Say how full", () => card.open(card.correctPanel, unseen));
    return [unseenContent(unseen), fit.needs === "other_fill" && empty, fit.needs && other];
  }
  if (fit.needs === "uncovered") {
    const covered = pair.filter((each) => each.covered);
    const subject = covered.length > 1 ? "both have" : `${nameOf(covered[0])} has`;
    const offers = covered.map((each) => button(`Open ${nameOf(each)}`, () => card.correct(hasLid(each, false))));
    return [`Can't tell, because ${subject} a lid or a cap on. With that off, ${margin(fit)}.`, ...offers];
  }
  const guessed = pair.find((each) => !each.true_scale);
  const measure = guessed && button("Give a size", () => card.open(card.sizePanel, guessed));
  return [`It is too close to call. ${sentence(margin(fit))}`, measure];
}

export function fitPanel(card) {
  const [source, target] = [new Choice(card.update), new Choice(card.update)];
  const [answer, offers, help] = [html("output", { class: "fit" }), row(), hint()];
  const menus = row(source.menu("Pour all of"), target.menu("into"));
  let tapsTarget = false;
  return {
    title: "Fit",
    element: html("div", { class: "group" }, menus, answer, offers, help),
    update({ containers, fits }) {
      menus.hidden = help.hidden = containers.length < 2;
      help.textContent = tapsTarget ? "Now tap the one to pour into." : "You can also tap two in the photo.";
      let [words, ...buttons] = ["This question needs two containers."];
      if (containers.length > 1) {
        // It opens on a pair whose content can be seen, with something to pour, if there is one.
        const clearest = [...containers].sort((one, other) => (one.fill === null) - (other.fill === null));
        source.offer([...clearest].sort((one, other) => !one.fill - !other.fill));
        target.offer([...clearest.filter((each) => each !== source.container), source.container]);
        const pair = [source.container, target.container];
        const fit = fits[pair[0].index][pair[1].index];
        [words, ...buttons] = fit ? verdict(card, fit, pair) : ["Pick two different containers."];
      }
      answer.textContent = words;
      offers.replaceChildren(...buttons.filter(Boolean));
    },
    pick(id) {
      const sourceId = source.container?.id;
      if (tapsTarget && id === sourceId) return;
      tapsTarget = !tapsTarget;
      if (!tapsTarget) return target.choose(id);
      if (id === target.container?.id) target.choose(sourceId);
      source.choose(id);
    },
    picked: () => [source.container, target.container],
  };
}

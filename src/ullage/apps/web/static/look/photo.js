// A photo's card: the picture, and beside or below it the panels that ask about it and correct it.
//
// A panel is `{ title, element, update(scene), pick(id), picked() }`. It is made once, so its choices outlast a correction.
import { html } from "../dom.js";
import { Choice } from "./choice.js";
import { correctPanel } from "./correct-panel.js";
import { Corrections } from "./corrections.js";
import { fitPanel } from "./fit-panel.js";
import { countOf, foundPanel } from "./found-panel.js";
import { History } from "./history.js";
import { Picture } from "./picture.js";
import { placingForm } from "./placing.js";
import { sizePanel } from "./size-panel.js";
import { Tabs } from "./tabs.js";
import { tiltPanel } from "./tilt-panel.js";

const isShown = (element) => element.getClientRects().length > 0;

class PhotoCard {
  #history;
  #panels;
  #tabs;

  constructor(scene, look) {
    this.corrections = new Corrections(scene, look);
    this.picture = new Picture(scene, (id) => this.#tabs.current.pick(id));
    // The container that is being described, corrected or measured. The fit and the tilt choose their own.
    this.subject = new Choice(this.update);
    this.#history = new History(this.corrections, this.update);
    this.correctPanel = correctPanel(this);
    this.sizePanel = sizePanel(this);
    this.#panels = [foundPanel(this), fitPanel(this), tiltPanel(this), this.correctPanel, this.sizePanel];
    this.#tabs = new Tabs(this.#panels, () => {
      this.#history.dismiss();
      this.update();
    });
    const side = html("div", { class: "group" }, this.#tabs.element, this.#history.element);
    this.element = html("div", { class: "scene" }, this.picture.element, side);
    this.update();
  }

  /** The ruler that is in use, as [x1, y1, x2, y2], or undefined. */
  get ruler() {
    return this.corrections.current.find(({ option }) => option === "ruler")?.edges;
  }

  update = () => {
    const { scene } = this.corrections;
    const focused = document.activeElement;
    const hadFocus = this.element.contains(focused);
    this.subject.offer(scene.containers);
    this.#tabs.current.update(scene);
    this.#history.update();
    this.picture.draw(scene.containers, this.ruler);
    this.picture.highlight(this.#tabs.current.picked().map((each) => each?.id));
    if (hadFocus && !isShown(focused)) this.#tabs.focus();
  };

  /** Makes a correction, and tells whether the server took it. */
  correct(correction) {
    return this.#history.make(correction);
  }

  /** Opens `panel` on `container`. */
  open(panel, container) {
    this.#tabs.open(panel);
    panel.pick(container.id);
  }

  /** Puts a `placingForm` in place of the panels, until it ends. */
  place(task) {
    const [opener, panels] = [document.activeElement, this.#tabs.element];
    const form = placingForm(this.picture, task, () => {
      panels.hidden = false;
      this.#history.dismiss();
      if (isShown(opener) && panels.contains(opener)) opener.focus({ preventScroll: true });
      else this.#tabs.focus();
    });
    this.#history.dismiss();
    panels.hidden = true;
    panels.before(form);
    form.querySelector("h4").focus({ preventScroll: true });
    this.picture.element.scrollIntoView({ block: "nearest" });
  }
}

/** Adds the photo to `card`, and gives a few words on what was found. `look(query)` sends it again. */
export function showPhoto(card, scene, look) {
  card.append(new PhotoCard(scene, look).element);
  return countOf(scene.containers);
}

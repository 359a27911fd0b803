// A box or a ruler while it is being placed on the picture: [x1, y1, x2, y2], in the photo's pixels.
import { svg } from "../dom.js";
import { haloed } from "./picture.js";
import { clamp, corners } from "./polygons.js";

// In pixels of the screen: how near a press takes hold of a handle, and how far it moves before it draws anew.
const [REACH_PX, STILL_PX] = [24, 6];
// In pixels of the photo. A smaller shape is a slip of the hand.
const SMALLEST_PX = 10;
// The magnifier shows this share of the photo's long edge.
const MAGNIFIED = 0.08;
// Each handle, as the places of its x and its y among the four numbers.
const HANDLES = { box: [[0, 1], [2, 1], [2, 3], [0, 3]], ruler: [[0, 1], [2, 3]] };

export class Draft {
  #picture;
  #shape;
  #moved;
  #layer;
  #magnified = svg("g");
  #magnifier;
  #listening = new AbortController();

  /** `shape` is "box" or "ruler". `moved` is called when a pointer has changed `edges`. */
  constructor(picture, shape, edges, moved) {
    [this.#picture, this.#shape, this.edges, this.#moved] = [picture, shape, [...edges], moved];
    this.#layer = svg("g", { class: `draft ${shape}` });
    this.#magnifier = svg("svg", { class: "magnifier", "aria-hidden": true, hidden: "" }, picture.image.cloneNode(), this.#magnified);
    picture.canvas.append(this.#layer);
    picture.element.append(this.#magnifier);
    picture.element.classList.add("drafting");
    picture.element.addEventListener("pointerdown", (event) => this.#drag(event), { signal: this.#listening.signal });
    this.#draw();
  }

  get isTooSmall() {
    const [x1, y1, x2, y2] = this.edges;
    const spans = this.#shape === "box" ? [x2 - x1, y2 - y1] : [Math.hypot(x2 - x1, y2 - y1)];
    return spans.some((span) => Math.abs(span) < SMALLEST_PX);
  }

  /** Sets one of the four numbers. */
  set(place, value) {
    this.edges[place] = clamp(value, 0, this.#picture.size[place % 2]);
    this.#draw();
  }

  remove() {
    this.#listening.abort();
    this.#layer.remove();
    this.#magnifier.remove();
    this.#picture.element.classList.remove("drafting");
  }

  #pointAt = (handle) => handle.map((place) => this.edges[place]);

  #draw() {
    const points = HANDLES[this.#shape].map(this.#pointAt);
    // A line of no length with round ends is a dot, whose size is in pixels of the screen.
    const handles = points.map((point) => svg("path", { class: "handle", d: `M${point}h0` }));
    this.#layer.replaceChildren(...handles, ...haloed(this.#shape === "box" ? corners(this.edges) : points));
  }

  /** A press near a handle moves it. A drag from anywhere else draws the shape anew. */
  #drag(press) {
    if (!press.isPrimary || press.button) return;
    const { element, size } = this.#picture;
    const zoom = element.getBoundingClientRect().width / size[0];
    const pointOf = ({ clientX, clientY }) => {
      const { left, top } = element.getBoundingClientRect();
      return [(clientX - left) / zoom, (clientY - top) / zoom];
    };
    const start = pointOf(press);
    const distancePx = (point) => zoom * Math.hypot(point[0] - start[0], point[1] - start[1]);
    const [nearest] = [...HANDLES[this.#shape]].sort((one, other) => distancePx(this.#pointAt(one)) - distancePx(this.#pointAt(other)));
    let held = distancePx(this.#pointAt(nearest)) < REACH_PX ? nearest : null;
    // A handle moves as far as the finger does, and does not jump under it.
    const origin = held ? this.#pointAt(held) : start;

    const move = (event) => {
      if (event.pointerId !== press.pointerId) return;
      const point = pointOf(event);
      if (!held && distancePx(point) < STILL_PX) return;
      if (!held) start.forEach((value, place) => this.set(place, value));
      held ??= [2, 3];
      held.forEach((place, axis) => this.set(place, origin[axis] + point[axis] - start[axis]));
      this.#magnify(this.#pointAt(held));
      this.#moved();
    };
    const release = () => {
      element.removeEventListener("pointermove", move);
      this.#magnifier.toggleAttribute("hidden", true);
    };
    element.setPointerCapture(press.pointerId);
    element.addEventListener("pointermove", move, { signal: this.#listening.signal });
    element.addEventListener("lostpointercapture", release, { once: true });
  }

  /** Shows what lies under the finger, in the top corner that is farther from it. */
  #magnify([x, y]) {
    const reach = (MAGNIFIED * Math.max(...this.#picture.size)) / 2;
    this.#magnifier.setAttribute("viewBox", `${x - reach} ${y - reach} ${2 * reach} ${2 * reach}`);
    this.#magnified.replaceChildren(svg("path", { d: `M${x - reach} ${y}h${2 * reach}M${x} ${y - reach}v${2 * reach}` }));
    this.#magnifier.classList.toggle("right", x < this.#picture.size[0] / 2);
    this.#magnifier.toggleAttribute("hidden", false);
  }
}

// A photo with its containers outlined and numbered. A tap picks one.
import { html, svg } from "../dom.js";
import { area, clamp, corners } from "./polygons.js";
import { percent } from "./words.js";

// A container that is narrower than this share of the photo's long edge has room only for its number.
const WIDE_ENOUGH = 0.13;

const polygon = (style, points) => points && svg("polygon", { class: style, points: points.join(" ") });
const outlineOf = ({ outline_px: outline, box }) => (outline.length > 2 ? outline : corners(box));

/** A line of `points` in white on a dark halo, so that it shows on any photo. */
export const haloed = (points) => [polygon("halo", points), polygon("outline", points)];

export class Picture {
  #marks = svg("g", { class: "marks" });
  #labels = html("div", { class: "labels", "aria-hidden": true });

  /** `picked(id)` is called when a container is tapped. */
  constructor({ size_px: [width, height], preview }, picked) {
    this.size = [width, height];
    this.image = svg("image", { href: preview, width, height, preserveAspectRatio: "none" });
    const about = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The photo, with each container outlined" };
    this.canvas = svg("svg", about, this.image, this.#marks);
    this.element = html("div", { class: "photo" }, this.canvas, this.#labels);
    this.element.style.setProperty("--aspect", width / height);
    this.element.addEventListener("click", ({ target }) => {
      const mark = target.closest("[data-id]");
      if (mark) picked(Number(mark.dataset.id));
    });
  }

  /** Draws `containers`, and the ruler [x1, y1, x2, y2] if there is one. */
  draw(containers, ruler) {
    // Large containers go underneath, so that a small one in front of them takes the tap.
    const largestFirst = [...containers].sort((one, other) => area(outlineOf(other)) - area(outlineOf(one)));
    const marks = largestFirst.map((each) =>
      svg("g", { "data-id": each.id }, ...haloed(outlineOf(each)), polygon("surface", each.surface_px)),
    );
    if (ruler) marks.push(svg("g", { class: "ruler" }, ...haloed([ruler.slice(0, 2), ruler.slice(2)])));
    this.#marks.replaceChildren(...marks);
    this.#labels.replaceChildren(...largestFirst.map((each) => this.#label(each)));
  }

  highlight(ids) {
    for (const mark of this.element.querySelectorAll("[data-id]")) {
      mark.classList.toggle("picked", ids.includes(Number(mark.dataset.id)));
    }
  }

  #label({ id, fill, box: [x1, y1, x2] }) {
    const [width, height] = this.size;
    const showsFill = fill !== null && x2 - x1 > WIDE_ENOUGH * Math.max(width, height);
    const label = html("span", { "data-id": id }, showsFill ? `${id + 1}: ${percent(fill)}%` : id + 1);
    label.style.setProperty("--x", `${clamp((50 * (x1 + x2)) / width, 3, 97)}%`);
    label.style.setProperty("--y", `${(100 * y1) / height}%`);
    return label;
  }
}

// Puts what the server says of a container into words.
import { ranged, sentence } from "../dom.js";

const SCALE_SOURCES = {
  prior: "Its size is guessed from its shape.",
  size: "Its size rests on your measure.",
  ruler: "Its size rests on the ruler.",
  neighbour: "Its size is carried over from a neighbour.",
};

/** The library writes "cause: fix", which becomes a sentence for each. */
export const sentences = (text) => text.split(": ").map(sentence).join(" ");

export const percent = (share) => Math.round(100 * share);

/** "mug 1". A container keeps its number when others are added or removed. */
export const nameOf = ({ kind, id }) => `${kind === "unknown" ? "object" : kind.replaceAll("_", " ")} ${id + 1}`;

/** "Mug 1". */
export const titleOf = (container) => nameOf(container).replace(/^./, (first) => first.toUpperCase());

/** "63 % full (57 to 70)", of a container or a reading. */
export function fillOf({ fill, fill_range: range }) {
  return range[0] === range[1] ? `${percent(fill)}\u00a0% full` : ranged(100 * fill, range.map(percent), "% full");
}

export function capacityOf(container) {
  const { capacity_ml: capacityMl, capacity_range_ml: rangeMl, scale_source: source, scale_reason: reason } = container;
  const amount = rangeMl[0] === rangeMl[1] ? `${Math.round(capacityMl)}\u00a0mL` : `about ${ranged(capacityMl, rangeMl, "mL")}`;
  const basis = reason ? sentences(`its size is still unsure, because ${reason}`) : SCALE_SOURCES[source];
  return `Holds ${amount}. ${basis}`;
}

export function contentOf(container) {
  const lid = container.covered ? " It has a lid or a cap on." : "";
  if (container.fill === null) return `Can't tell how full, because ${container.reason}.${lid}`;
  if (container.fill_range[1] === 0) return `It is empty.${lid}`;
  return `${fillOf(container)}, about ${Math.round(container.liquid_ml)}\u00a0mL.${lid}`;
}

export const unseenContent = (container) => `Can't tell what is in ${nameOf(container)}, because ${container.reason}.`;

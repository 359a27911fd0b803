// The corrections that more than one panel offers.
import { nameOf, titleOf } from "./words.js";

export function isEmpty(container) {
  return { option: "fill", id: container.id, value: "empty", words: `${titleOf(container)} is empty.` };
}

export function hasLid(container, covered) {
  const words = covered ? `${titleOf(container)} has a lid or a cap on.` : `The lid or cap of ${nameOf(container)} is off.`;
  return { option: "covered", id: container.id, value: covered ? "yes" : "no", words };
}

// The settings form. It is remembered on this device.
import { byId } from "./dom.js";
import { Fault } from "./voice.js";

export const form = byId("settings");
const { aim, stop_at: stopAt, fill, reaction, pause, channel } = form.elements;

/** A field's number, or NaN. A browser's own number field would read "2,5" as 25, and take "1e2". */
function numberIn(field) {
  const text = field.value.trim().replace(",", ".");
  const number = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
  return number >= field.dataset.min && number <= field.dataset.max ? number : NaN;
}

const isValid = (field) => (field.options ? field.selectedIndex >= 0 : !Number.isNaN(numberIn(field)));
const advice = ({ dataset }) => `Give a number from ${dataset.min} to ${dataset.max}.`;

/** The settings as they stand: the `target`, the query's `options` and `pauseS`, or else the `invalid` field and its `fault`. */
export function readSettings() {
  const level = form.elements[aim.value];
  const invalid = [level, reaction].find((field) => !isValid(field));
  if (invalid) return { invalid, fault: new Fault(invalid === level ? "bad-target" : "bad-reaction", advice(invalid)) };
  const amount = numberIn(level);
  const options = { stop_at: `${amount}${level === fill ? "%" : "mm"}`, reaction: `${numberIn(reaction)}s` };
  if (channel.value) options.channel = channel.value;
  return { target: level === fill ? { fill: amount / 100 } : { airColumnMm: amount }, options, pauseS: Number(pause.value) };
}

function refresh() {
  for (const field of [stopAt, fill]) field.closest("label").hidden = field.name !== aim.value;
  for (const field of [stopAt, fill, reaction]) field.setAttribute("aria-invalid", !isValid(field));
}

function restore(field) {
  const standard = field.value;
  field.value = localStorage.getItem(field.name) ?? standard;
  if (!isValid(field)) field.value = standard;
}

try {
  for (const field of form.elements) restore(field);
  form.addEventListener("input", ({ target }) => isValid(target) && localStorage.setItem(target.name, target.value));
} catch {
  // A browser that blocks storage keeps the defaults.
}
form.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
refresh();

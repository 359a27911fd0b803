// What was heard in a recording: the level over time, and each pour.
import { html, ranged } from "../dom.js";
import { levelChart } from "./chart.js";

const FAULTS = {
  clipping: "The sound is so loud that it is distorted, so do not rely on it.",
  muted: "Some or all of the sound is blank, as from a muted microphone.",
};
const OTHER_FAULT = "The sound is damaged, so do not rely on it.";

function chart({ time_s: timesS, air_column_mm: levelsMm, air_column_range_mm: rangesMm }) {
  const deepestMm = 40 * Math.ceil(rangesMm.reduce((most, [, high]) => Math.max(most, high ?? 0), 1) / 40);
  return levelChart({
    title: "The level below the rim, over time",
    rows: timesS.map((timeS, index) => ({ timeS, level: levelsMm[index], range: rangesMm[index] })),
    top: 0,
    bottom: deepestMm,
    labels: ["rim", ...[1, 2, 3, 4].map((quarters) => `${(quarters * deepestMm) / 4} mm`)],
    describe: ({ level, range }) => `the level is ${ranged(level, range, "mm")} below the rim`,
  });
}

function describe(pour) {
  const when = html("strong", {}, `${pour.start_s.toFixed(1)} to ${pour.end_s.toFixed(1)} s`);
  if (pour.air_column_mm === null) return html("li", {}, when, "Can't tell the level.");
  const level = ranged(pour.air_column_mm, pour.air_column_range_mm, "mm");
  const poured = ranged(pour.poured_ml, pour.poured_range_ml, "mL");
  return html("li", {}, when, `Ended ${level} below the rim. About ${poured} went in.`);
}

/** Adds the recording to `card`, and gives a few words on what was heard. */
export function showRecording(card, recording) {
  const { pours, fault } = recording;
  const count = pours.length === 1 ? "One pour" : pours.length ? `${pours.length} pours` : "No pour";
  const warning = fault ? ` ${FAULTS[fault] ?? OTHER_FAULT}` : "";
  const summary = `${count} heard in ${recording.duration_s.toFixed(1)} s.${warning}`;
  const hasLevel = pours.some((pour) => pour.air_column_mm !== null);
  card.append(html("p", fault ? { class: "error" } : {}, summary));
  if (pours.length) {
    card.append(html("div", { class: "columns" }, hasLevel && chart(recording), html("ol", { class: "found" }, ...pours.map(describe))));
  }
  return summary;
}

// The filling cup and the live spectrogram.
import { byId } from "./dom.js";

const [RIM_Y, DEPTH_Y] = [20, 168];
const SHOWN_DB = 42;
const COLOURS = [[10, 22, 34], [18, 62, 104], [32, 140, 178], [140, 218, 214], [255, 248, 214]];
const canvas = byId("spectrogram");
const pen = canvas.getContext("2d");
// Sound tells the air column and not the cup's height, so the drawing is as deep as it needs to be.
let depthMm;
let peakDb;

/** Moves a part of the drawing to a share of the cup's depth below the rim, or out of sight. */
function place(id, depthShare) {
  byId(id).style.transform = `translateY(${depthShare === null ? 200 : RIM_Y + DEPTH_Y * depthShare}px)`;
}

/** Empties the drawings. `target` is `{ airColumnMm }` or `{ fill }`. */
export function resetDrawings(target) {
  [depthMm, peakDb] = [Math.max(95, (target.airColumnMm ?? 0) + 30), -Infinity];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  drawCup({ air_column_mm: null }, target);
}

export function drawCup({ air_column_mm: levelMm, air_column_range_mm: rangeMm, fill }, target) {
  const byFill = "fill" in target;
  if (byFill && levelMm !== null && fill !== null) depthMm = Math.max(levelMm, 1) / Math.max(1 - fill, 0.01);
  else depthMm = Math.max(depthMm, 1.05 * (levelMm ?? 0));
  place("water", levelMm === null ? null : levelMm / depthMm);
  place("range", rangeMm ? rangeMm[0] / depthMm : null);
  place("mark", byFill ? 1 - target.fill : target.airColumnMm / depthMm);
  const level = levelMm === null ? "No level has been heard" : `Last heard ${Math.round(levelMm)} mm below the rim`;
  byId("cup").setAttribute("aria-label", `The cup. ${level}.`);
}

function colour(share) {
  const at = Math.min(Math.max(share, 0), 0.999) * (COLOURS.length - 1);
  const [low, high] = COLOURS.slice(Math.floor(at));
  return [...low.map((part, index) => part + (high[index] - part) * (at % 1)), 255];
}

export function drawSpectrum(powerDb) {
  if (!powerDb.length) return;
  // The top of the scale follows the sound: up quickly, but not for one tick, and down slowly.
  const loudestDb = Math.max(...powerDb);
  peakDb = peakDb === -Infinity ? loudestDb + 25 : peakDb + (loudestDb - peakDb) * (loudestDb > peakDb ? 0.3 : 0.02);
  const column = pen.createImageData(1, powerDb.length);
  powerDb.forEach((db, band) => column.data.set(colour(0.88 + (db - peakDb) / SHOWN_DB), 4 * (powerDb.length - 1 - band)));
  pen.drawImage(canvas, -1, 0);
  pen.putImageData(column, canvas.width - 1, 0);
}

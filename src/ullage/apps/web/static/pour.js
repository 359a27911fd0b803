// The Pour view.
import { byId, ranged } from "./dom.js";
import { drawCup, drawSpectrum, resetDrawings } from "./drawings.js";
import { Session } from "./session.js";
import { form, readSettings } from "./settings.js";
import { SENTENCES } from "./words.js";

const [stage, button] = [byId("stage"), byId("start")];
// The button ignores a press this soon after it has changed. That is the second half of a double tap, or a press
// for Cancel that has landed just after the pour ended.
const SETTLE_MS = 600;
let session;
let settings;
let changedAt = -Infinity;

function show(state, word, detail) {
  stage.dataset.state = state;
  byId("word").textContent = word;
  byId("detail").textContent = detail;
}

// A screen reader's voice is noise to the listener, so it is given one word before the pour and nothing during it.
const announce = (text) => (byId("announcement").textContent = text);

function running(yes) {
  changedAt = performance.now();
  button.textContent = yes ? "Cancel" : "Start";
  if (yes) button.removeAttribute("aria-describedby");
  else button.setAttribute("aria-describedby", "detail");
  for (const field of form.elements) field.disabled = yes;
}

function describeLevel({ air_column_mm: levelMm, air_column_range_mm: rangeMm, fill, fill_range: fillRange }) {
  if ("fill" in settings.target && fillRange) return `${ranged(100 * fill, fillRange.map((end) => 100 * end), "%")} full`;
  return `${ranged(levelMm, rangeMm, "mm")} below the rim`;
}

const view = {
  waiting: () => show("idle", "Not yet", "Pick up the kettle, and find the cup."),
  awake: (held) => (byId("awake").hidden = held),

  update({ reading, phase, say, power_db: powerDb }) {
    drawSpectrum(powerDb);
    drawCup(reading, settings.target);
    if (say[0] === "ready") {
      show("ready", "Ready", "Pour now. If no ticks begin within two seconds, stop.");
      announce("Ready");
    } else if (phase === "unheard") {
      show("ready", "Can't tell", "The level is not being heard. Do not pour on.");
    } else if (["filling", "nearly"].includes(phase) && reading.air_column_mm !== null) {
      show(phase, phase === "nearly" ? "Nearly" : "Filling", describeLevel(reading));
    }
  },

  ended(reason, more) {
    const text = `${SENTENCES[reason]} ${more}`.trim();
    show("stop", "Stop", text);
    announce(`Stop. ${text}`);
    running(false);
    settings.invalid?.focus();
  },
};

/** End a pour that is under way, with the sentence named `reason`. */
export const abandon = (reason) => session?.end(reason);

function takeSettings() {
  settings = readSettings();
  if (settings.target) resetDrawings(settings.target);
}

button.addEventListener("click", ({ detail: clicks, timeStamp }) => {
  if (clicks > 1 || timeStamp - changedAt < SETTLE_MS) return;
  if (session && !session.over) return abandon("cancelled");
  session?.release();
  takeSettings();
  show("idle", "Not yet", "Opening the microphone. Allow it, if the browser asks.");
  announce("");
  session = new Session(view, settings);
  running(true);
});
// A key that is held down would press the button again and again.
button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
form.addEventListener("input", takeSettings);
addEventListener("keydown", ({ key }) => key === "Escape" && abandon("cancelled"));
document.addEventListener("visibilitychange", () => document.hidden && abandon("hidden"));
// Leaving would cut the ticks off with no "stop".
addEventListener("beforeunload", (event) => session && !session.over && event.preventDefault());
takeSettings();

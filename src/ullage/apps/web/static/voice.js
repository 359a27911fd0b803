// The page's words and ticks. They are recordings: a browser's own speech can start late, or come from another site.
import { SOUNDS } from "./words.js"; // The server writes it, from words.py.

const BUZZES_MS = { ready: [80], tick: [15], nearly: [120, 80, 120], stop: [900] };
const GAP_S = 0.15;
const RATE = 48_000;
const buffers = {};

// It stands in for a word that could not be downloaded, so that a failure is never silent.
const beep = new AudioBuffer({ length: 0.25 * RATE, sampleRate: RATE });
beep.copyToChannel(Float32Array.from({ length: beep.length }, (_, at) => 0.5 * Math.sin((2 * Math.PI * 660 * at) / RATE)), 0);

/** A reason to end a pour: the name of its sentence, and anything more to show. */
export class Fault extends Error {
  constructor(reason, more = "") {
    super(more);
    this.reason = reason;
  }
}

/** Downloads the sounds that are still missing. */
export function loadSounds() {
  const decoder = new OfflineAudioContext(1, 1, RATE);
  const load = async (name) => {
    buffers[name] ??= await decoder.decodeAudioData(await (await fetch(`sounds/${name}.wav`)).arrayBuffer());
  };
  return Promise.all(SOUNDS.map(load));
}

// Loaded now, so that "stop" needs nothing from the server. Each Start tries again for any that failed.
loadSounds().catch(() => {});

/** Opens the loudspeaker. Call it within a user's gesture. */
export function openSpeaker() {
  // On an iPhone, WebKit treats Web Audio as ambient sound, which the silent switch mutes, except while a microphone
  // is open. This type holds before and after that too, and WebKit sends it to the loudspeaker, not the earpiece.
  if (navigator.audioSession) navigator.audioSession.type = "play-and-record";
  return new AudioContext({ latencyHint: "interactive" });
}

export function closeSpeaker(context) {
  if (context.state === "closed") return;
  context.close();
  if (navigator.audioSession) navigator.audioSession.type = "auto";
}

export function buzz(name) {
  if (name in BUZZES_MS) navigator.vibrate?.(BUZZES_MS[name]);
}

/** Plays `names` in turn from `atS` on the context's clock, or from now. The result can `cancel` them. */
export function play(context, names, atS = 0) {
  const startS = Math.max(atS, context.currentTime);
  let endS = startS;
  const sources = names.map((name) => {
    const source = new AudioBufferSourceNode(context, { buffer: buffers[name] ?? beep });
    source.connect(context.destination);
    source.start(endS);
    endS += source.buffer.duration + GAP_S;
    return source;
  });
  return { names, startS, endS, cancel: () => sources.forEach((source) => source.stop()) };
}

// Opens the microphone with nothing between it and the listener.
import { Fault } from "./voice.js";

// These are made for speech. They take a pour for noise, and remove it.
const PROCESSING = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, voiceIsolation: false };
const MOST_CHANNELS = 8;
const REASONS = { NotAllowedError: "blocked", NotFoundError: "no-microphone" };

export async function openMicrophone() {
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: PROCESSING });
  } catch (error) {
    if (error.name in REASONS) throw new Fault(REASONS[error.name]);
    throw new Fault("microphone-busy", `Another program may be using it. ${error.message}`);
  }
}

/** The stream's actual channel count, which changes when the processing is off. */
export function channelsOf(stream) {
  const actual = stream.getAudioTracks()[0].getSettings();
  const stuck = Object.keys(PROCESSING).filter((name) => actual[name]);
  if (stuck.length) throw new Fault("filtered", `It will not turn off ${stuck.join(" or ")}, which hides a pour.`);
  // Where a browser does not say, a second channel is at worst a silent one.
  return Math.min(actual.channelCount || 2, MOST_CHANNELS);
}

/** Calls `onChunk({ startS, samples })`, at the context's rate. `startS` is the first sample's time on its clock. */
export function capture(context, stream, channelCount, onChunk) {
  // A mix down to mono would cancel a pair of channels of which one is inverted.
  const layout = { channelCount, channelCountMode: "explicit", channelInterpretation: "discrete" };
  const node = new AudioWorkletNode(context, "capture", layout);
  node.port.onmessage = ({ data }) => onChunk(data);
  const source = context.createMediaStreamSource(stream);
  // Its output is silent. Some browsers run only the nodes that lead to the speaker.
  source.connect(node).connect(context.destination);
  return source;
}

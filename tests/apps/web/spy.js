// Runs before the page, and notes what it asks of the browser. It changes nothing. Times are on the audio clock.
const spy = (window.spy = { sounds: [], readings: [], buzzes: [], locks: [], streams: [] });

function after(owner, name, note) {
  const real = owner[name];
  owner[name] = function (...values) {
    const result = real.apply(this, values);
    note(result, this, ...values);
    return result;
  };
}

// A sound's name is followed from its address to its bytes, and on to their decoded form.
const names = new WeakMap();
after(Response.prototype, "arrayBuffer", (loaded, { url }) =>
  loaded.then((bytes) => names.set(bytes, url.match(/([^/]*)\.wav$/)?.[1]), () => {}));
after(BaseAudioContext.prototype, "decodeAudioData", (decoded, _, bytes) =>
  decoded.then((buffer) => names.set(buffer, names.get(bytes)), () => {}));

after(AudioBufferSourceNode.prototype, "start", (_, source, atS) => {
  source.noted = { name: names.get(source.buffer) ?? "beep", atS, cutS: Infinity };
  spy.sounds.push(source.noted);
});
after(AudioBufferSourceNode.prototype, "stop", (_, source) => {
  source.noted.cutS = Math.min(source.noted.cutS, source.context.currentTime);
});
if (navigator.vibrate) after(Navigator.prototype, "vibrate", (_, __, pattern) => spy.buzzes.push(pattern));
if (window.WakeLock) after(WakeLock.prototype, "request", (lock) => lock.then((held) => spy.locks.push(held), () => {}));
if (window.MediaDevices) after(MediaDevices.prototype, "getUserMedia", (stream) => stream.then((open) => spy.streams.push(open), () => {}));

// Each pour has a clock of its own, so the notes are of the newest one.
window.AudioContext = class extends AudioContext {
  constructor(options) {
    super(options);
    Object.assign(spy, { context: this, sounds: [], readings: [] });
  }
};

window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(...values) {
    super(...values);
    this.port.addEventListener("message", ({ data }) => (spy.startS = data.startS));
  }
};

window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    spy.address = address;
    this.addEventListener("message", ({ data }) => {
      const { reading, alarm } = JSON.parse(data);
      if (reading) spy.readings.push({ ...reading, alarm, heardS: spy.startS + reading.time_s, arrivedS: spy.context.currentTime });
    });
  }
};

// In the order of playing: the alarm is set before the words that it follows.
spy.played = () => spy.sounds.filter(({ atS, cutS }) => atS < cutS).sort((one, other) => one.atS - other.atS);

// One pour, from the press of Start to the word "stop". However it ends, it ends with that word and the reason.
import { sentence } from "./dom.js";
import { capture, channelsOf, openMicrophone } from "./microphone.js";
import { buzz, closeSpeaker, Fault, loadSounds, openSpeaker, play } from "./voice.js";

// The longest wait for anything but the user.
const WAIT_MS = 3_000;
const IS_IT_RUNNING = "Is ullage serve still running?";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Waits for `promise`, and throws `fault` if it fails or takes too long. */
async function inTime(promise, fault) {
  const succeeded = promise.then(() => true, () => false);
  if (!(await Promise.race([succeeded, sleep(WAIT_MS)]))) throw fault;
}

export class Session {
  over = false;
  #context = openSpeaker();
  #view; #freeTheVoice; #stream; #source; #socket; #wakeLock; #timer; #startS; #speaking; #alarm;

  /**
   * Make it within a user's gesture. `view` has waiting(), awake(held), update(message) and ended(reason, more).
   * `settings` has the query's `options`, `pauseS`, and the `fault` of an invalid setting, if there is one.
   */
  constructor(view, settings) {
    this.#view = view;
    this.#begin(settings).catch((error) => this.end(error.reason ?? "interrupted", error.message));
  }

  /** Say "stop" and the sentence named `reason`, unless the alarm is doing so already, and let go of everything. */
  end(reason, more = "") {
    if (this.over) return;
    this.over = true;
    this.#freeTheVoice?.();
    this.#speaking?.cancel();
    if (!this.#alarmed) {
      this.#alarm?.cancel();
      this.#alarm = play(this.#context, ["stop", reason]);
    }
    buzz("stop");
    this.#socket?.close();
    this.#source?.disconnect();
    const said = this.#alarm.names.at(-1);
    this.#view.ended(said, said === reason ? more : "");
    // A phone reroutes or mutes its speaker when the microphone closes, so the words come first.
    this.#after(1_000 * (this.#alarm.endS - this.#context.currentTime) + 300, () => this.release());
  }

  release() {
    clearTimeout(this.#timer);
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#wakeLock?.release();
    closeSpeaker(this.#context);
  }

  get #alarmed() {
    return this.#alarm !== undefined && this.#context.currentTime >= this.#alarm.startS;
  }

  /** Set the one timer, in place of what it was set to. */
  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  async #begin({ options, pauseS, fault }) {
    const resumed = this.#context.resume();
    this.#keepAwake();
    const unreached = new Fault("unreached", IS_IT_RUNNING);
    // The user may cancel during any of these waits, and what each one yields must then be let go.
    const steps = [
      () => inTime(loadSounds(), unreached),
      () => fault && Promise.reject(fault),
      () => isSecureContext || Promise.reject(new Fault("insecure", "Use localhost, or run ullage serve --lan.")),
      () => this.#claimTheVoice(),
      () => inTime(this.#context.audioWorklet.addModule("capture.js"), unreached),
      () => this.#openMicrophone(),
      () => inTime(resumed, new Fault("interrupted", "This browser cannot play sound.")),
      () => pauseS && this.#pause(pauseS),
    ];
    for (const step of steps) {
      await step();
      if (this.over) return this.#after(WAIT_MS, () => this.release());
    }
    for (const event of ["ended", "mute"]) {
      this.#stream.getAudioTracks()[0].addEventListener(event, () => this.end("unplugged"));
    }
    // A phone call suspends the audio clock, and the alarm with it.
    this.#context.onstatechange = () => this.#context.state !== "running" && this.end("interrupted");
    this.#connect(options, channelsOf(this.#stream));
  }

  async #keepAwake() {
    this.#wakeLock = await navigator.wakeLock?.request("screen").catch(() => undefined);
    this.#view.awake(this.#wakeLock !== undefined);
    if (this.over) this.#wakeLock?.release();
  }

  /** The browser may be asking for permission, in a prompt that the user cannot see. */
  async #openMicrophone() {
    const reminder = setTimeout(() => this.over || (this.#speaking = play(this.#context, ["wait"])), WAIT_MS);
    this.#stream = await openMicrophone().finally(() => clearTimeout(reminder));
  }

  /** One tab's ticks would say "go on" over another's "stop", so only one of them may guide a pour. */
  #claimTheVoice() {
    return new Promise((resolve, reject) => {
      const hold = (lock) => {
        if (!lock) return reject(new Fault("other-tab"));
        resolve();
        if (!this.over) return new Promise((free) => (this.#freeTheVoice = free));
      };
      // A browser that blocks storage has no locks either.
      navigator.locks.request("pour", { ifAvailable: true }, hold).catch(resolve);
    });
  }

  #pause(seconds) {
    this.#view.waiting();
    this.#speaking = play(this.#context, ["wait"]);
    return sleep(1_000 * seconds);
  }

  #connect(options, channels) {
    const query = new URLSearchParams({ sample_rate: this.#context.sampleRate, channels, ...options });
    const socket = (this.#socket = new WebSocket(new URL(`api/pour?${query}`, location).href.replace(/^http/, "ws")));
    socket.onopen = () => {
      this.#source = capture(this.#context, this.#stream, channels, ({ startS, samples }) => {
        this.#startS = startS;
        if (this.#alarmed) this.end("slow");
        else if (socket.readyState === WebSocket.OPEN) socket.send(samples);
      });
    };
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => this.end("unreached", IS_IT_RUNNING);
    this.#after(WAIT_MS, () => {
      const givesOnlyZeros = this.#source && this.#startS === undefined;
      if (givesOnlyZeros) this.end("muted");
      else this.end("unreached", IS_IT_RUNNING);
    });
  }

  #receive(message) {
    if (this.over) return;
    if (message.error) return this.end(message.say.at(-1), sentence(message.error));
    if (this.#alarmed) return this.end("slow");
    if (message.stop) {
      this.end(message.say.at(-1));
      return this.#view.update(message);
    }
    // The alarm is set on the audio thread's clock, so it sounds even if this thread hangs.
    this.#alarm?.cancel();
    this.#alarm = play(this.#context, message.alarm.say, this.#startS + message.alarm.time_s);
    if (this.#alarmed) return this.end("slow");
    this.#after(WAIT_MS, () => this.end("interrupted"));
    if (message.say.length) {
      this.#speaking = play(this.#context, message.say);
      buzz(message.say[0]);
    }
    this.#view.update(message);
  }
}

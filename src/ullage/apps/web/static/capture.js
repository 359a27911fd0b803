// Runs on the audio thread, and passes the microphone on as interleaved floats.

// Half of the listener's step: every second chunk completes a reading, and none waits for the next.
const CHUNK_S = 0.032;

class Capture extends AudioWorkletProcessor {
  startS = null;
  chunks = 0;
  filled = 0;

  process([channels]) {
    if (this.startS === null) {
      // A muted microphone gives exact zeros, and must not be called ready.
      if (!channels.some((samples) => samples.some((sample) => sample !== 0))) return true;
      this.startS = currentTime;
      this.silence = channels.map((samples) => new Float32Array(samples.length));
    }
    // A microphone that has gone gives no channels at all. Zeros keep the stream on the clock, and tell the server.
    if (!channels.length) channels = this.silence;
    for (let frame = 0; frame < channels[0].length; frame++) {
      if (this.filled === 0) {
        const [first, last] = [0, 1].map((ahead) => Math.round((this.chunks + ahead) * CHUNK_S * sampleRate));
        this.samples = new Float32Array((last - first) * channels.length);
      }
      for (const samples of channels) this.samples[this.filled++] = samples[frame];
      if (this.filled >= this.samples.length) {
        this.port.postMessage({ startS: this.startS, samples: this.samples }, [this.samples.buffer]);
        this.filled = 0;
        this.chunks++;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);

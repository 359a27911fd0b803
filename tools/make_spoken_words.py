"""Makes the words and the tick that the page plays, from src/ullage/apps/web/words.py.

    pip install piper-tts huggingface-hub
    python tools/make_spoken_words.py

The voice is Piper's `en_US-ljspeech-medium`, trained on the public-domain LJ Speech data set. Piper itself is
under the GPL: it is only run here, and nothing of it is shipped.
"""

from __future__ import annotations

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy.io import wavfile
from scipy.signal import resample_poly

from ullage.apps.web.server import STATIC
from ullage.apps.web.words import CUES, SENTENCES
from ullage.files import replacing
from ullage.geometry.container import Floats

VOICES, VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SAMPLE_RATE = 16_000
# The coach allows "ready" 0.64 s, the loudspeaker's delay included.
LONGEST_CUE_S = 0.45


def speak(voice: PiperVoice, text: str, length_scale: float = 1.0) -> Floats:
    """Synthesise `text`, with the silence cut from both ends so that it starts the moment that it is played."""
    # With no noise, every run gives the same samples.
    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0, length_scale=length_scale)
    samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, steady)])
    samples = resample_poly(samples, SAMPLE_RATE, voice.config.sample_rate)
    samples /= np.abs(samples).max()
    audible = np.flatnonzero(np.abs(samples) > 0.02)
    return 0.9 * samples[audible[0] : audible[-1] + 1]


def speak_briefly(voice: PiperVoice, text: str) -> Floats:
    """Synthesise `text` at the slowest pace that fits into `LONGEST_CUE_S`."""
    tries = (speak(voice, text, length_scale) for length_scale in (1.0, 0.9, 0.8, 0.7, 0.6))
    return next(samples for samples in tries if len(samples) <= LONGEST_CUE_S * SAMPLE_RATE)


def tick() -> Floats:
    """Make a pip of 12 ms at 2.6 kHz."""
    time_s = np.arange(round(0.012 * SAMPLE_RATE)) / SAMPLE_RATE
    return 0.5 * np.hanning(len(time_s)) * np.sin(2 * np.pi * 2_600 * time_s)


def main() -> None:
    """Write every sound, and print its length."""
    voice = PiperVoice.load(hf_hub_download(VOICES, VOICE), hf_hub_download(VOICES, f"{VOICE}.json"))
    sounds = {"tick": tick()}
    sounds |= {name: speak_briefly(voice, text) for name, text in CUES.items()}
    sounds |= {name: speak(voice, text) for name, text in SENTENCES.items()}
    for name, samples in sounds.items():
        with replacing(STATIC / "sounds" / f"{name}.wav") as aside:
            wavfile.write(aside, SAMPLE_RATE, np.rint(32_767 * samples).astype(np.int16))
        print(f"{name}: {len(samples) / SAMPLE_RATE:.3f} s")


if __name__ == "__main__":
    main()

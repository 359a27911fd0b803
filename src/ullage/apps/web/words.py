"""All that the Pour view says. Each has a recording, static/sounds/NAME.wav, which tools/make_spoken_words.py makes."""

# These are said during a pour, so they are brief.
CUES = {"ready": "Ready.", "nearly": "Nearly.", "go-on": "Go on.", "stop": "Stop."}

# All but the first follow "stop", and are shown too. A person who cannot see has only these, so none may claim more
# than the sound has shown: speech or music can lead to several.
SENTENCES = {
    "wait": "Not yet.",
    # The coach chooses these.
    "full": "The cup is full enough.",
    "past": "The cup is past the mark.",
    "brim": "The level may be near the rim.",
    "little-room": "I can't hear room in the cup. Check it first.",
    "no-room": "Your settings leave no room to pour into this cup.",
    "no-cup": "I hear a noise, but no cup filling.",
    "no-pour": "I hear no pouring.",
    "pour-ended": "I can't hear a pour any more.",
    "unsure": "I can't tell the level.",
    "missed": "You may be missing the cup.",
    "timeout": "Time is up.",
    "muted": "The microphone is muted, or has gone silent.",
    "too-loud": "The sound is too loud for the microphone.",
    "dropped": "Some of the sound was lost.",
    "garbled": "The sound is garbled.",
    "slow": "The readings are coming too late.",
    # The server chooses these.
    "setting": "A setting does not suit this pour.",
    "refused": "The computer refused this pour.",
    # Only the browser can know these.
    "unreached": "I can't reach the computer.",
    "bad-target": "The setting for where to stop is not valid.",
    "bad-reaction": "The setting for your time to stop is not valid.",
    "insecure": "The microphone needs a secure link.",
    "blocked": "The microphone is blocked. Allow it for this page.",
    "no-microphone": "I can't find a microphone.",
    "microphone-busy": "I can't open the microphone.",
    "filtered": "This browser filters the sound.",
    "unplugged": "The microphone has stopped.",
    "interrupted": "The sound was interrupted.",
    "other-tab": "Another tab is guiding a pour.",
    "hidden": "The page was hidden.",
    "cancelled": "You cancelled the pour.",
}

SOUNDS = ("tick", *CUES, *SENTENCES)

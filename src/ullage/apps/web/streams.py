"""The WebSocket of a live pour."""

from __future__ import annotations

import asyncio
import dataclasses
import time
from contextlib import suppress

import numpy as np
from aiohttp import WSMessage, WSMsgType, web

from ullage.apps.output import plain
from ullage.apps.quantities import duration_s, quantity
from ullage.apps.web.guard import RequestError
from ullage.apps.web.query import LISTENER_OPTIONS, read_query, take_container, whole_number
from ullage.errors import SettingError, SoundError, UllageError
from ullage.hearing.model import Model
from ullage.hearing.spectrogram import Floats32
from ullage.pouring.coach import Coach, Update

MAX_STREAMS = 64
MAX_CHANNELS = 8
MAX_MESSAGE_BYTES = 1_000_000
MAX_MESSAGE_S = 1.0
IDLE_S = 5.0
# A client that replays a file is slowed to this many times real time, so that it cannot starve a live pour.
MAX_REPLAY_SPEED = 8
# Each message counts as at least this much sound, which slows a flood of empty ones too.
_LEAST_MESSAGE_S = 0.002


def _target(text: str) -> dict[str, float]:
    """Parse an air column or a fill, into the keyword argument that `Coach` takes."""
    kind, value = quantity(text, "length", "share")
    return {"fill" if kind == "share" else "air_column_mm": value}


_OPTIONS = {
    "sample_rate": whole_number,
    "channels": whole_number,
    "stop_at": _target,
    "reaction": duration_s,
    "wait": duration_s,
    **LISTENER_OPTIONS,
}
_KEYWORDS = {"reaction": "reaction_s", "wait": "wait_s"}


class Streams:
    """Serves the live pours, which share one model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._open_count = 0

    async def pour(self, request: web.Request) -> web.WebSocketResponse:
        """Handle `api/pour`: take sound over a WebSocket, and send the coach's updates until its stop."""
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES + 1, compress=False, timeout=1)
        if not socket.can_prepare(request):
            raise RequestError(426, "this is a WebSocket")
        await socket.prepare(request)
        self._open_count += 1
        # A browser shows a page nothing of a failed handshake, so refusals travel over the socket.
        with suppress(ConnectionError, TimeoutError):
            try:
                await self._coach_pour(request, socket)
            except UllageError as error:
                reason = "setting" if isinstance(error, SettingError) else "refused"
                await socket.send_json({"error": str(error), "say": ["stop", reason]})
            finally:
                self._open_count -= 1
        await socket.close()
        return socket

    async def _coach_pour(self, request: web.Request, socket: web.WebSocketResponse) -> None:
        if self._open_count > MAX_STREAMS:
            raise RequestError(503, f"the server is at its limit of {MAX_STREAMS} live pours")
        options = {_KEYWORDS.get(name, name): value for name, value in read_query(request, _OPTIONS).items()}
        channels, container = options.pop("channels", 1), take_container(options)
        if "sample_rate" not in options or not 1 <= channels <= MAX_CHANNELS:
            raise SettingError(f"a stream needs its sample_rate, and has 1 to {MAX_CHANNELS} channels")
        if options.get("channel", 0) >= channels:
            raise SettingError(f"there is no channel {options['channel']}: the stream has only {channels}")
        target = options.pop("stop_at", {})
        coach = Coach(**options, **target, container=container, model=self._model)
        allowed_at = time.monotonic()
        while coach.stop is None:
            try:
                # The time limit is outside `receive`, where a ping would renew it.
                async with asyncio.timeout(IDLE_S):
                    message = await socket.receive()
            except TimeoutError:
                raise SoundError(f"no sound has arrived for {IDLE_S:g} s") from None
            if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT):
                return
            samples = _samples(message, channels)
            sound_s = len(samples) / options["sample_rate"]
            if sound_s > MAX_MESSAGE_S:
                raise SoundError(f"a message holds at most {MAX_MESSAGE_S:g} s of sound, not {sound_s:.1f} s")
            for update in coach.feed(samples, dropped=message.type is WSMsgType.TEXT):
                async with asyncio.timeout(IDLE_S):
                    await socket.send_json(_as_json(update))
            now = time.monotonic()
            allowed_at = (
                max(allowed_at, now - MAX_MESSAGE_S) + max(sound_s, _LEAST_MESSAGE_S) / MAX_REPLAY_SPEED
            )
            await asyncio.sleep(allowed_at - now)


def _samples(message: WSMessage, channels: int) -> Floats32:
    """Turn a message into (n, channels) samples. The text "dropped" gives none."""
    if message.data == "dropped":
        return np.empty((0, channels), np.float32)
    if message.type is WSMsgType.TEXT or not message.data or len(message.data) % (4 * channels):
        raise SoundError(
            f'a message is the text "dropped", or 32-bit floats for {channels} interleaved channels'
        )
    return np.frombuffer(message.data, "<f4").reshape(-1, channels)


def _as_json(update: Update) -> object:
    # The row is plain already, and going through its numbers would cost as much as hearing them.
    return {
        field.name: update.power_db if field.name == "power_db" else plain(getattr(update, field.name))
        for field in dataclasses.fields(update)
    }

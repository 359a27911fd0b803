"""Live frames from a camera, through FFmpeg's capture devices, or from a file in its place."""

from __future__ import annotations

import queue
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress

import av

from ullage.errors import PhotoError
from ullage.seeing.video import Frame

# A camera takes a few seconds to wake. After that, a gap this long means that it is gone.
START_S, STALL_S = 10.0, 2.0
_STALE_S = 0.1

# For each system: FFmpeg's capture format, its name for the camera of a number, and its options.
_DEVICES: dict[str, tuple[str, str, dict[str, str]]] = {
    "linux": ("v4l2", "/dev/video{}", {}),
    # The default rate, 29.97, is one that Macs' cameras do not offer.
    "darwin": ("avfoundation", "{}:none", {"framerate": "30"}),
    "win32": ("vfwcap", "{}", {}),
}


def camera_frames(number: int) -> Generator[Frame, None, None]:
    """Give the newest frame of a camera each time that one is asked for.

    A frame that is not taken before the next one arrives is dropped, so a slow consumer never sees the past.
    Time counts from the first frame. Closing the iterator releases the camera.

    Args:
        number: Which camera, counted from 0.

    Raises:
        PhotoError: The camera cannot be opened, or stops giving frames.
    """
    newest: queue.Queue[Frame | PhotoError] = queue.Queue(maxsize=1)
    finished = threading.Event()
    capture = threading.Thread(target=_capture, args=(number, newest, finished), daemon=True)
    capture.start()
    try:
        patience_s = START_S
        while True:
            try:
                frame = newest.get(timeout=patience_s)
            except queue.Empty:
                raise PhotoError(f"camera {number} has given no frame for {patience_s:g} s") from None
            if isinstance(frame, PhotoError):
                raise frame
            patience_s = STALL_S
            yield frame
    finally:
        finished.set()
        capture.join(STALL_S)


def as_if_live(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Give a file's frames as a camera would: each at its time, and none that is already stale."""
    began_s = None
    for frame in frames:
        began_s = began_s or time.monotonic() - frame.time_s
        early_s = began_s + frame.time_s - time.monotonic()
        if early_s > -_STALE_S:
            time.sleep(max(early_s, 0))
            yield frame


def _capture(number: int, newest: queue.Queue[Frame | PhotoError], finished: threading.Event) -> None:
    """Keep the camera's newest frame in `newest` until `finished`, or put there the error that ends them."""

    def offer(item: Frame | PhotoError) -> None:
        with suppress(queue.Empty):
            newest.get_nowait()
        newest.put(item)

    try:
        format_name, device, options = _DEVICES.get(sys.platform, _DEVICES["linux"])
        with av.open(device.format(number), "r", format=format_name, options=options) as camera:
            began_s = None
            while not finished.is_set():
                try:
                    stored = next(camera.decode(video=0))
                except av.error.BlockingIOError:
                    # A Mac's camera says "try again" where the others wait for the frame.
                    time.sleep(0.005)
                    continue
                now_s = time.monotonic()
                began_s = began_s or now_s
                offer(Frame(now_s - began_s, stored))
    except (StopIteration, av.error.EOFError):
        offer(PhotoError(f"camera {number} has stopped giving frames"))
    except FileNotFoundError:
        offer(PhotoError(f"camera {number} cannot be read: there is no camera of that number"))
    except (av.FFmpegError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        offer(PhotoError(f"camera {number} cannot be read: {cause}"))

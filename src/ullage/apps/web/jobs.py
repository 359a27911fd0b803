"""The jobs that the worker process runs on an uploaded file.

Each takes the temporary file's `path`, and the `name` that the user knows it by, for errors. Each returns its
answer ready for JSON. They import the senses only when they run, so that the server's own process stays small.
"""

from __future__ import annotations

import base64
import hashlib
import io
from contextlib import closing, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ullage.apps.output import plain
from ullage.apps.web.corrections import MAX_CONTAINERS, Corrections, check_index
from ullage.apps.web.guard import RequestError
from ullage.errors import PhotoError, UllageError
from ullage.geometry.container import Container
from ullage.hearing.model import load_model

if TYPE_CHECKING:
    from ullage.seeing.photo import Photo
    from ullage.seeing.scene import Scene
    from ullage.seeing.section import Box
    from ullage.seeing.seen import SeenContainer

TILT_STEPS = 181
# Watching takes about half as long as the video lasts, and other files wait meanwhile.
MAX_WATCHED_S = 120
_PREVIEW_PX = 1_280
_REMEMBERED_PHOTOS = 16

_model = cache(load_model)


def read_upload(path: Path, name: str, *, model: Path | None, max_photo_bytes: int) -> dict[str, Any]:
    """Read a file with the sense that suits its content. A video is watched unless a level is heard in it."""
    answers: dict[str, Any] = dict.fromkeys(("photo", "recording", "video"))
    if _is_photo(path, name):
        check_size(name, path.stat().st_size, max_photo_bytes)
        return answers | {"photo": look_at_upload(path, name, corrections=Corrections())}
    if not _has_sound_track(path, name):
        return answers | {"video": watch_upload(path, name)}
    answers["recording"] = listen_to_upload(path, name, model=model, container=None)
    if all(pour["air_column_mm"] is None for pour in answers["recording"]["pours"]):
        # With no picture to watch, what was heard is the whole answer.
        with suppress(PhotoError):
            answers["video"] = watch_upload(path, name)
    return answers


def listen_to_upload(
    path: Path, name: str, *, model: Path | None, container: Container | None, channel: int | None = None
) -> object:
    """Listen to a recording, and give the fields of its `Recording`."""
    from ullage.hearing.recording import listen

    with io.FileIO(path) as file:
        file.name = name  # Errors give this name, in place of the temporary one.
        return plain(listen(file, container=container, channel=channel, model=_model(model)))


def look_at_upload(path: Path, name: str, *, corrections: Corrections) -> object:
    """Look at a photo, and give its corrected scene with every fit, every tilt and a preview."""
    from ullage.seeing.photo import load_photo

    content = path.read_bytes()
    try:
        photo = load_photo(content)
        scene = _chosen_scene(photo, corrections, _remembered(hashlib.sha256(content).digest()))
    except PhotoError as error:
        raise PhotoError(f"{name}: {error}") from None
    containers = corrections.applied_to(scene).containers
    shown = containers[:MAX_CONTAINERS]
    return plain(
        {
            **_outlined(photo, shown),
            "left_out": len(containers) - len(shown),
            "fits": [[None if other is source else source.fit(other) for other in shown] for source in shown],
            "tilts": [each.after_tilt(180, steps=TILT_STEPS) for each in shown],
            "uncovered_tilts": [
                each.after_tilt(180, steps=TILT_STEPS, uncovered=True) if each.covered else None
                for each in shown
            ],
        }
    )


def watch_upload(path: Path, name: str, *, box: Box | None = None) -> object:
    """Follow the level in a video by eye. Where several containers may be meant, give those to choose from."""
    from ullage.seeing.choosing import SeveralContainersError
    from ullage.seeing.watching import Watcher

    watcher, readings, cut_short = Watcher(box=box), [], False
    try:
        with closing(watcher.readings(path)) as stream:
            for reading in stream:
                if cut_short := reading.time_s > MAX_WATCHED_S:
                    break
                readings.append(reading)
    except SeveralContainersError:
        choices = _choices(path, readings[-1].time_s)
        reason = "several containers can be seen"
        return plain({"readings": [], "reason": reason, "cut_short": False, "choices": choices})
    except PhotoError as error:
        raise PhotoError(str(error).replace(str(path), name)) from None
    return plain({"readings": readings, "reason": watcher.reason, "cut_short": cut_short, "choices": None})


def check_size(name: str, size: int, max_bytes: int) -> None:
    """Refuse a file of `size` bytes if that is over `max_bytes`."""
    if size > max_bytes:
        raise RequestError(413, f"{name}: it is over the limit of {max_bytes // 10**6:,} MB")


def _is_photo(path: Path, name: str) -> bool:
    """Tell by its first bytes. An empty file, or a photo that cannot be opened, is an error."""
    from PIL import UnidentifiedImageError

    from ullage.seeing.photo import naming_errors, open_image

    with naming_errors(name), path.open("rb") as file:
        try:
            open_image(file)
        except UnidentifiedImageError:
            return False
    return True


def _has_sound_track(path: Path, name: str) -> bool:
    import av

    from ullage.media import open_media

    try:
        with path.open("rb") as file, open_media(file) as media:
            return bool(media.streams.audio)
    except (av.FFmpegError, OSError):
        raise UllageError(
            f"{name}: it is not a photo, a recording or a video, or else it is cut off or damaged"
        ) from None


@lru_cache(maxsize=_REMEMBERED_PHOTOS)
def _remembered(_digest: bytes) -> dict[int | Box, SeenContainer]:
    """Give the store of a photo's containers that have been read, so that a correction need not read them again."""
    return {}


def _chosen_scene(
    photo: Photo, corrections: Corrections, remembered: dict[int | Box, SeenContainer]
) -> Scene:
    """Give the scene of the containers that `corrections` lists, at the scale of its ruler."""
    from ullage.seeing.looking import look

    chosen = corrections.boxes
    if chosen is None:
        scene = look(photo, ruler=corrections.ruler)
        remembered.update(enumerate(scene.containers))
        return scene
    if missing := [each for each in chosen if isinstance(each, int) and each not in remembered]:
        found = look(photo).containers
        check_index(max(missing), len(found))
        remembered.update(enumerate(found))
    boxes = [remembered[each] if isinstance(each, int) else remembered.get(each, each) for each in chosen]
    scene = look(photo, boxes, ruler=corrections.ruler)
    # Only the latest boxes are kept, so that the store cannot grow without end.
    for earlier_box in [each for each in remembered if not isinstance(each, int)]:
        del remembered[earlier_box]
    remembered.update(zip(chosen, scene.containers, strict=True))
    return scene


def _choices(path: Path, time_s: float) -> dict[str, Any]:
    """Give a video's frame at `time_s`, with the containers in it that could be watched."""
    from ullage.seeing.choosing import possible_targets
    from ullage.seeing.looking import look
    from ullage.seeing.video import read_frames

    with closing(read_frames(path)) as frames:
        photo = next(frame for frame in frames if frame.time_s > time_s).photo()
    return _outlined(photo, tuple(possible_targets(look(photo).containers)[:MAX_CONTAINERS]))


def _outlined(photo: Photo, containers: tuple[SeenContainer, ...]) -> dict[str, Any]:
    """Give what the page needs to draw a photo. It is sent back as a JPEG, as browsers cannot show TIFF or HEIC."""
    image, file = photo.image.copy(), io.BytesIO()
    image.thumbnail((_PREVIEW_PX, _PREVIEW_PX))
    image.save(file, "JPEG", quality=85, comment=b"")
    preview = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"size_px": photo.size_px, "containers": containers, "preview": preview}

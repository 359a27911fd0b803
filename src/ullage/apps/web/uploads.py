"""Recordings, photos and videos, each sent as the body of a POST."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from aiohttp import web

from ullage.apps.output import printable
from ullage.apps.quantities import box
from ullage.apps.web import jobs
from ullage.apps.web.corrections import CORRECTION_OPTIONS, Corrections
from ullage.apps.web.guard import RequestError
from ullage.apps.web.query import LISTENER_OPTIONS, read_query, take_container
from ullage.apps.web.worker import Worker

MAX_BYTES = {"listen": 2_000_000_000, "look": 300_000_000, "watch": 2_000_000_000, "read": 2_000_000_000}
MAX_UPLOADS = 8
MAX_REQUEST_S = 900
_STALL_S = 30


class Uploads:
    """Receives each upload into a temporary file, and has the worker process read it."""

    def __init__(self, model: Path | None) -> None:
        self._model = model
        self._worker = Worker()
        self._open_count = 0

    def add_to(self, app: web.Application, root: str) -> None:
        """Add the routes for files to `app`, under the path `root`."""
        app.router.add_post(f"{root}/api/listen", self.listen)
        app.router.add_post(f"{root}/api/look", self.look)
        app.router.add_post(f"{root}/api/watch", self.watch)
        app.router.add_post(f"{root}/api/read", self.read)
        app.router.add_get(f"{root}/api/limits", self.limits)
        app.on_cleanup.append(self.close)

    async def limits(self, _request: web.Request) -> web.Response:
        """Handle `api/limits`, which gives the most bytes that each route takes."""
        return web.json_response(MAX_BYTES)

    async def listen(self, request: web.Request) -> web.Response:
        """Handle `api/listen`, whose body is a recording."""
        options = read_query(request, {"name": printable, **LISTENER_OPTIONS})
        name, container = options.pop("name", "the recording"), take_container(options)
        job = partial(jobs.listen_to_upload, model=self._model, container=container, **options)
        return await self._answer(request, name, MAX_BYTES["listen"], job)

    async def look(self, request: web.Request) -> web.Response:
        """Handle `api/look`, whose body is a photo."""
        options = read_query(request, {"name": printable, **CORRECTION_OPTIONS})
        job = partial(jobs.look_at_upload, corrections=Corrections.of(options))
        return await self._answer(request, options.get("name", "the photo"), MAX_BYTES["look"], job)

    async def watch(self, request: web.Request) -> web.Response:
        """Handle `api/watch`, whose body is a video."""
        options = read_query(request, {"name": printable, "box": box})
        job = partial(jobs.watch_upload, box=options.get("box"))
        return await self._answer(request, options.get("name", "the video"), MAX_BYTES["watch"], job)

    async def read(self, request: web.Request) -> web.Response:
        """Handle `api/read`, whose body is a photo, a recording or a video."""
        name = read_query(request, {"name": printable}).get("name", "the file")
        job = partial(jobs.read_upload, model=self._model, max_photo_bytes=MAX_BYTES["look"])
        return await self._answer(request, name, MAX_BYTES["read"], job)

    async def close(self, _app: web.Application) -> None:
        """End the worker process."""
        self._worker.close()

    async def _answer(
        self, request: web.Request, name: str, max_bytes: int, job: Callable[[Path, str], object]
    ) -> web.Response:
        if request.content_type == "multipart/form-data":
            raise RequestError(
                415, "send the file itself as the body, and not in a form: curl --data-binary @FILE"
            )
        jobs.check_size(name, request.content_length or 0, max_bytes)
        if self._open_count >= MAX_UPLOADS:
            raise RequestError(
                503, f"the server is at its limit of {MAX_UPLOADS} files at once: try again shortly"
            )
        self._open_count += 1
        try:
            with tempfile.TemporaryDirectory(prefix="ullage-") as folder:
                path = Path(folder) / "upload"
                async with asyncio.timeout(MAX_REQUEST_S):
                    await _receive(request, path, name, max_bytes)
                    status, body = await self._worker.run(partial(job, path, name))
        except TimeoutError:
            raise RequestError(
                408, f"{name}: it stalled for {_STALL_S} s, or took over {MAX_REQUEST_S // 60} minutes"
            ) from None
        except OSError as error:
            raise RequestError(507, f"{name}: the server could not hold it ({error.strerror})") from None
        finally:
            self._open_count -= 1
        return web.Response(status=status, body=body, content_type="application/json")


async def _receive(request: web.Request, path: Path, name: str, max_bytes: int) -> None:
    with path.open("wb") as file:
        while part := await asyncio.wait_for(request.content.readany(), _STALL_S):
            jobs.check_size(name, file.tell() + len(part), max_bytes)
            # A slow disk must not hold up the live pours.
            await asyncio.to_thread(file.write, part)

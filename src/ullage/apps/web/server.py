"""Puts the routes together, and runs them until a signal."""

from __future__ import annotations

import asyncio
import json
import os
import re
import signal
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from ullage.apps.web import guard, words
from ullage.apps.web.streams import Streams
from ullage.apps.web.uploads import Uploads
from ullage.errors import SettingError
from ullage.hearing.model import load_model

if TYPE_CHECKING:
    from ullage.apps.web.lan import Keys

STATIC = Path(__file__).parent / "static"
# Stated here, as the system's own table may call a script plain text, which a browser then will not run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".wav": "audio/wav",
}
_INCLUDE = re.compile(rb"<!-- include (\w+\.html) -->")


def make_app(model: Path | None = None, keys: Keys | None = None) -> web.Application:
    """Build the application: the page, its files and the API.

    Args:
        model: A listener's model file, in place of the shipped one.
        keys: With these, every path lies under the secret. Without them, only localhost is answered.
    """
    app = web.Application(
        middlewares=[guard.errors_as_json, guard.access_control(keys.secret if keys else None)]
    )
    streams, uploads = Streams(load_model(model)), Uploads(model)
    root = "/{secret}" if keys else ""
    app.router.add_get(f"{root}/api/pour", streams.pour)
    uploads.add_to(app, root)
    app.router.add_get(f"{root}/words.js", _constant(_words_module(), _TYPES[".js"]))
    for path in STATIC.rglob("*"):
        if path.suffix in _TYPES:
            name = path.relative_to(STATIC).as_posix().removesuffix("index.html")
            app.router.add_get(f"{root}/{name}", _constant(_contents(path), _TYPES[path.suffix]))
    if keys:
        app.router.add_get(root, _add_slash)
        app.router.add_get(f"{root}/certificate.crt", _constant(keys.authority, "application/x-x509-ca-cert"))
    app.on_response_prepare.append(guard.add_headers)
    return app


def serve(
    app: web.Application,
    addresses: Sequence[str],
    port: int,
    tls: ssl.SSLContext | None,
    announce: Callable[[list[str]], object],
) -> None:
    """Serve `app` on each address until a signal arrives.

    `announce` is called once, with every "address:port", as soon as they are being served.
    """

    async def run() -> None:
        ended = asyncio.Event()
        for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
            with suppress(NotImplementedError):
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), ended.set)
        # An access log would hold the secret and the names of people's files.
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, auto_decompress=False, shutdown_timeout=0.1
        )
        await runner.setup()
        try:
            for address in addresses:
                await _listen_on(web.TCPSite(runner, address, port, ssl_context=tls))
            announce([f"{address}:{number}" for address, number in runner.addresses])
            await ended.wait()
        finally:
            await runner.cleanup()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())


async def _listen_on(site: web.TCPSite) -> None:
    try:
        await site.start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is not an address of this computer"
        raise SettingError(f"cannot serve {site.name}: {cause}. Choose another --port or --address") from None


def _words_module() -> bytes:
    """Write what the page says as a script, so that the page has it even if a later download fails."""
    names = {"SOUNDS": words.SOUNDS, "SENTENCES": words.SENTENCES}
    return "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in names.items()).encode()


def _contents(path: Path) -> bytes:
    """Read a file of the page. In HTML, each `<!-- include NAME.html -->` is replaced by that file."""
    body = path.read_bytes()
    if path.suffix != ".html":
        return body
    return _INCLUDE.sub(lambda found: (STATIC / found[1].decode()).read_bytes(), body)


def _constant(body: bytes, content_type: str) -> Handler:
    """Make a handler that always answers with `body`."""

    async def handle(_request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type)

    return handle


async def _add_slash(request: web.Request) -> web.Response:
    raise web.HTTPFound(f"/{request.match_info['secret']}/")

"""The WebSocket, the recordings and the guards of a running server."""

import asyncio
import http.client
import json
import os
import socket
import ssl
import time
from urllib.parse import quote, urlsplit

import aiohttp
import av
import numpy as np
import pytest

import ullage
from ullage.apps.web import lan, streams, uploads
from ullage.errors import SettingError


def ask(link, path="", body=None, *, context=None, **headers):
    place = urlsplit(link)
    secure = {"context": context} if context else {}
    connection = (http.client.HTTPSConnection if context else http.client.HTTPConnection)(
        place.netloc, **secure
    )
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", place.path + path, body, headers)
    response = connection.getresponse()
    response.body = response.read()
    response.json = json.loads(response.body) if "json" in response.headers.get("Content-Type", "") else None
    connection.close()
    return response


def converse(server, query, messages, **options):
    """Everything that the server answers, until it closes the socket."""

    async def run():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{server.link}api/pour?{query}", **options) as ws,
        ):
            for message in messages:
                await (ws.send_str(message) if isinstance(message, str) else ws.send_bytes(message))
            return [answer.json() async for answer in ws]

    return asyncio.run(run())


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_a_stream_gives_readings_and_ends_at_the_stop(server, steady_pour, tumbler):
    messages = [part.tobytes() for part in np.array_split(steady_pour.samples[:100_000], 7)]
    answers = converse(
        server, "sample_rate=16000&stop_at=5 cm&reaction=0s&height=12cm&top=72mm&bottom=64mm", messages
    )
    last = answers[-1]
    assert (last["stop"]["reason"], last["say"]) == ("target", ["stop", "full"])
    true_mm = np.interp(last["stop"]["time_s"], steady_pour.time_s, steady_pour.air_column_mm)
    assert true_mm == pytest.approx(50, abs=12)
    assert last["reading"]["liquid_ml"] == pytest.approx(
        tumbler.liquid_ml(last["reading"]["air_column_mm"]), abs=1
    )
    assert {len(answer["power_db"]) for answer in answers} == {128}


def test_a_stream_can_stop_at_a_share_of_an_unmeasured_cup(server, brimming, tumbler):
    messages = [part.tobytes() for part in np.array_split(brimming.samples, 12)]
    last = converse(server, "sample_rate=16000&stop_at=70%25&reaction=0s", messages)[-1]
    true_mm = np.interp(last["stop"]["time_s"], brimming.time_s, brimming.air_column_mm)
    assert last["say"] == ["stop", "full"]
    assert tumbler.liquid_ml(true_mm) / tumbler.capacity_ml == pytest.approx(0.7, abs=0.1)


def test_dropped_sound_stops_a_pour(server):
    (answer,) = converse(server, "sample_rate=16000", [bytes(400), "dropped"])
    assert (answer["stop"]["reason"], answer["reading"]["fault"]) == ("fault", "dropped")


@pytest.mark.parametrize(
    ("query", "message", "cause"),
    [
        ("", None, "needs its sample_rate"),
        ("sample_rate=0", None, "sample rate must be"),
        ("sample_rate=48k", None, "whole number"),
        ("sample_rate=16000000000", None, "at most 9 digits"),
        ("sample_rate=16000&channels=9", None, "1 to 8 channels"),
        ("sample_rate=16000&stop_at=30", None, "such as 20mm"),
        ("sample_rate=16000&stop_at=120%25", None, "from 0 to 1"),
        ("sample_rate=16000&stopat=3cm", None, "no option 'stopat'"),
        ("sample_rate=16000&stop_at=3cm&stop_at=1mm", None, "given twice"),
        ("sample_rate=16000&height=10cm", None, "both height and top"),
        ("sample_rate=16000&channel=1", bytes(8), "no channel 1"),
        ("sample_rate=16000&channels=2", bytes(12), "32-bit floats"),
        ("sample_rate=16000", "hello", "32-bit floats"),
        ("sample_rate=16000", bytes(128_000), "at most 1 s"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_stream_that_makes_no_sense_is_told_why(server, query, message, cause):
    (answer,) = converse(server, query, [] if message is None else [message])
    assert cause in answer["error"]
    assert answer["say"] in (["stop", "setting"], ["stop", "refused"])


def test_streams_past_the_limit_are_refused_and_idle_ones_are_ended(server):
    async def run():
        async with aiohttp.ClientSession() as session:
            address = f"{server.link}api/pour?sample_rate=16000"
            sockets = [await session.ws_connect(address) for _ in range(streams.MAX_STREAMS + 1)]
            return [(await each.receive_json())["error"] for each in sockets]

    *idle, refused = asyncio.run(run())
    assert set(idle) == {"no sound has arrived for 5 s"}
    assert "limit of 64" in refused
    assert converse(server, "sample_rate=16000", ["dropped"])[0]["stop"]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("é 1.WAV", "pcm_s24le"),
        ("a.flac", "flac"),
        ("a.mp3", "libmp3lame"),
        ("a.ogg", "flac"),
        ("a.opus", "libopus"),
        ("a.m4a", "aac"),
        ("a.caf", "pcm_s16le"),
        ("a.webm", "libopus"),
        ("a.mp4", "aac"),
        ("a.mov", "aac"),
    ],
)
def test_a_recording_is_heard_as_the_library_hears_it(
    server, steady_pour, write_sound, tmp_path, name, codec
):
    path = write_sound(tmp_path / name, steady_pour.samples, codec)
    (pour,) = ask(server.link, f"api/listen?name={quote(name)}", path.read_bytes()).json["pours"]
    assert pour["air_column_mm"] == pytest.approx(ullage.listen(path).pours[0].air_column_mm, abs=0.01)
    assert not list((server.home / "tmp").glob("ullage-*"))


@pytest.fixture
def pours_in(server, write_sound, tmp_path):
    """The pours that the API hears in an upload of 16 kHz samples."""

    def pours_in(samples, query="", rate=16_000):
        path = write_sound(tmp_path / "sound.wav", samples, "pcm_f32le", rate)
        return ask(server.link, f"api/listen?{query}", path.read_bytes()).json["pours"]

    return pours_in


def test_the_same_pour_in_another_form_gives_the_same_level(pours_in, steady_pour):
    sound = steady_pour.samples
    hum = sound.std() * np.sin(2 * np.pi * 50 * np.arange(len(sound)) / 16_000)
    junk = np.random.default_rng(0).uniform(-0.9, 0.9, len(sound))
    forms = {
        "192 kHz": pours_in(sound, rate=192_000),
        "quiet": pours_in(sound * 10 ** (-30 / 20)),
        "offset and hum": pours_in(sound + 0.1 + hum),
        "dead channel": pours_in(np.column_stack([0 * sound, sound])),
        "inverted channel": pours_in(np.column_stack([sound, -sound])),
        "junk channel": pours_in(np.column_stack([junk, sound]), "channel=1"),
        "silence around": pours_in(np.pad(sound, 32_000)),
    }
    clean_mm = ullage.listen(sound, 16_000).pours[0].air_column_mm
    levels_mm = {name: pours[-1]["air_column_mm"] for name, pours in forms.items()}
    assert levels_mm == pytest.approx(dict.fromkeys(forms, clean_mm), abs=4)


def test_8_khz_gives_a_range_that_holds_the_level(pours_in, steady_pour):
    low_mm, high_mm = pours_in(steady_pour.samples, rate=8_000)[-1]["air_column_range_mm"]
    assert low_mm <= steady_pour.air_column_mm[-1] <= high_mm


def test_silence_and_a_hiss_hold_no_pour(pours_in):
    assert pours_in(np.zeros(48_000)) == pours_in(np.random.default_rng(0).normal(0, 0.05, 48_000)) == []


def test_a_second_cup_that_ends_half_way_has_its_own_level(pours_in, steady_pour, pour_into):
    second = pour_into(from_mm=100, to_mm=60, duration_s=4)
    pours = pours_in(np.concatenate([steady_pour.samples, np.zeros(48_000), second.samples]))
    assert [pour["air_column_mm"] for pour in pours] == pytest.approx([25, 60], abs=12)


@pytest.mark.parametrize(("value", "fault"), [(np.nan, "invalid"), (1, "clipping")])
def test_faulty_samples_stop_a_pour_with_their_reason(server, steady_pour, value, fault):
    spoilt = value * np.sign(steady_pour.samples[32_000:40_000])
    parts = [*np.split(steady_pour.samples[:32_000], 2), spoilt]
    last = converse(server, "sample_rate=16000", [part.astype("<f4").tobytes() for part in parts])[-1]
    assert (last["stop"]["reason"], last["reading"]["fault"]) == ("fault", fault)


def test_a_video_with_no_sound_track_says_so(server, tmp_path):
    with av.open(str(tmp_path / "mute.mp4"), "w") as media:
        stream = media.add_stream("mpeg4", rate=5, width=64, height=64)
        media.mux([*stream.encode(av.VideoFrame(64, 64, "yuv420p")), *stream.encode(None)])
    response = ask(server.link, "api/listen?name=mute.mp4", (tmp_path / "mute.mp4").read_bytes())
    assert (response.status, response.json["error"]) == (400, "mute.mp4: it has no sound track")


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("listen", b"", "is empty"),
        ("listen", b"some words" * 99, "not a recording"),
        ("listen", b"RIFF\x00\x00\x10\x00WAVE", "cut off"),
        ("look", b"", "is empty"),
        ("look", b"some words", "not a JPEG"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_file_is_named_with_its_cause(server, route, body, cause):
    response = ask(server.link, f"api/{route}?name={quote('../<b>é.x')}", body)
    assert response.status == 400
    assert response.json["error"].startswith("../<b>é.x: ") and cause in response.json["error"]
    assert not list((server.home / "tmp").glob("ullage-*"))


@pytest.mark.parametrize(("route", "limit"), [("listen", "2,000 MB"), ("look", "300 MB")])
def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server, route, limit):
    response = ask(server.link, f"api/{route}", b"", Content_Length=str(uploads.MAX_BYTES[route] + 1))
    assert response.status == 413 and limit in response.json["error"]


def test_abandoned_uploads_leave_nothing_and_give_up_their_places(server, pour_file):
    def held():
        return len(list((server.home / "tmp").glob("ullage-*")))

    place = urlsplit(server.link)
    clients = [socket.create_connection((place.hostname, place.port)) for _ in range(uploads.MAX_UPLOADS)]
    for client in clients:
        client.sendall(b"POST /api/listen HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\nRIFF")
    assert eventually(lambda: held() == uploads.MAX_UPLOADS)
    assert ask(server.link, "api/listen", b"x").status == 503
    for client in clients:
        client.close()
    assert eventually(lambda: held() == 0)
    assert ask(server.link, "api/listen", pour_file.read_bytes()).status == 200


def test_it_serves_loopback_and_its_own_origin_only(server):
    assert server.link.startswith("http://127.0.0.1:")
    page = ask(server.link, Origin=server.link.rstrip("/"))
    assert page.status == 200 and "default-src 'self'" in page.headers["Content-Security-Policy"]
    for origin in ("http://example.test", "http://127.0.0.1:1", "null"):
        assert ask(server.link, "api/listen", b"x", Origin=origin).status == 403
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            converse(server, "sample_rate=16000", [], origin=origin)
    assert (
        ask(server.link, Host="localhost.example.test", Origin="http://localhost.example.test").status == 403
    )
    assert ask(server.link, "../server.py").status == 404


def test_the_secret_link_and_the_certificate_last_across_runs(serving, tmp_path):
    def run(*more):
        with serving("--lan", "--address", "127.0.0.1", *more, home=tmp_path) as server:
            chain = (tmp_path / "ullage" / "server.pem").read_text()
            authority = chain[chain.rindex("-----BEGIN CERT") :]
            trusting = ssl.create_default_context(cadata=authority)
            trusting.verify_flags |= ssl.VERIFY_X509_STRICT
            assert ask(server.link, "certificate.crt", context=trusting).body.decode() == authority
            root, secret = server.link.rstrip("/").rsplit("/", 1)
            assert ask(f"{root}/{secret}", context=trusting).headers["Location"] == f"/{secret}/"
            for path in ("/", "/api/pour", "/page.js", f"/{secret[:-1]}/", f"/{'0' * 32}/certificate.crt"):
                assert ask(root, path, context=trusting).status == 403
            assert ask(server.link, context=trusting, Origin="https://example.test").status == 403
            assert server.printed.count("█") > 100
            return secret, chain

    first, second, third = run(), run(), run("--new-link")
    assert first == second
    assert third[0] != first[0] and third[1] == first[1]
    assert first[1].count("BEGIN PRIVATE KEY") == 1
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in (tmp_path / "ullage").iterdir()} == {0o600}


def test_a_new_address_gets_a_certificate_and_keeps_the_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    first, moved, back = (lan.load_keys([address]) for address in ("127.0.0.1", "127.0.0.2", "127.0.0.1"))
    assert first.secret == moved.secret
    assert first.authority != moved.authority == back.authority
    (tmp_path / "ullage" / "secret").write_text("")
    with pytest.raises(SettingError, match="--new-link"):
        lan.load_keys(["127.0.0.1"])


def test_only_private_addresses_are_chosen_and_a_home_network_comes_first():
    assert lan.best_first(["127.0.0.1", "172.17.0.1", "203.0.113.5", "192.168.1.4"]) == [
        "192.168.1.4",
        "172.17.0.1",
    ]
    with pytest.raises(SettingError, match="no private network"):
        lan.best_first(["127.0.0.1", "203.0.113.5"])


def test_the_command_names_what_keeps_it_from_serving(server, command):
    busy = command("serve", "--port", urlsplit(server.link).port)
    assert busy.status == 1 and "already in use" in busy.err
    assert "needs --lan" in command("serve", "--address", "127.0.0.1").err


def test_ending_the_server_during_a_job_leaves_no_file_and_no_process(serving, write_sound, tmp_path):
    body = write_sound(tmp_path / "long.flac", np.zeros(600 * 16_000), "flac", 16_000).read_bytes()
    with serving() as server:
        place = urlsplit(server.link)
        with socket.create_connection((place.hostname, place.port)) as client:
            head = f"POST /api/listen HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
            client.sendall(head.encode() + body)
            assert eventually(lambda: any(path.stat().st_size for path in server.home.glob("tmp/*/upload")))
            server.process.terminate()
            # The output ends only when the worker, which shares it, has gone too.
            server.process.communicate(timeout=20)
        assert server.process.returncode == 0
        assert not list(server.home.glob("tmp/ullage-*"))

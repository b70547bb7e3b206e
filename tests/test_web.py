"""What the server refuses, and its routes for a log."""

import json
import os
import re
import socket
import stat
from contextlib import ExitStack, closing

import aiohttp
import numpy as np
import pytest

import gr_afterglow as ga
from clients import Client, get, levels_in, tenths_in, unpacked
from gr_afterglow.core.settings.logs import Serving
from gr_afterglow.frontends.web import access, new_server
from gr_afterglow.frontends.web.broadcast import Broadcast
from gr_afterglow.live.frame_hub import FrameHub
from gr_afterglow.log.lists import capture_name
from logs import CENTER, RATE, START, add_rows, grid_of, signal_at, writing
from support import ROOT

CAPTURE = f"{capture_name(signal_at(1, START))}.sigmf-data"
PATHS = "/", "/main.js", "/api/v1/about", "/api/v1/log/signals", f"/api/v1/log/captures/{CAPTURE}"


@pytest.fixture
def serve(tmp_path):
    """Of a log with 500 signals, two tunings and a burst."""
    most = np.full((4000, 256), -90.0)
    most[1000, 178] = -12.3
    with writing(tmp_path / "log") as log:
        add_rows(log, START, 0.25, most)
        add_rows(log, START + 1000, 0.25, most + 10, grid=grid_of(center=CENTER + RATE))
        log.add_entries(signal_at(n + 1, START + n) for n in range(500))
    (tmp_path / "log/captures").mkdir()
    (tmp_path / "log/captures" / CAPTURE).write_bytes(b"samples")
    with ExitStack() as servers:

        def start(**settings):
            wanted, hub = Serving(port=0, **settings), FrameHub(ga.Settings(samp_rate=RATE))
            server = servers.enter_context(closing(new_server(wanted, print)))
            server.start(Broadcast(hub, wanted), tmp_path / "log", tmp_path / "log/token")
            return server

        yield start


def refusal_of_socket(port, headers=None):
    with pytest.raises(aiohttp.WSServerHandshakeError) as refusal:
        Client(port, headers)
    return refusal.value.status


def test_only_loopback_with_no_other_name_goes_without_a_token():
    assert not any(
        access.needs_token(Serving(), each) for each in ("127.0.0.1", "127.0.0.2", "::1")
    )
    assert all(access.needs_token(Serving(), each) for each in ("0.0.0.0", "::", "192.0.2.7"))
    made = [access.Access(Serving(host="0.0.0.0"), "0.0.0.0", 80, None) for _ in range(2)]
    assert made[0].token != made[1].token and made[0].url.endswith(f":80/?token={made[0].token}")
    assert len(made[0].token) == 32 and Serving().host == "127.0.0.1"


def test_with_no_token_or_a_wrong_one_nothing_is_served(serve, tmp_path):
    server = serve(public_name="sdr.example")
    port, token = server.port, server.token
    for path in (*PATHS, "/nothing", "/?token=", f"/?token={token[:-1]}", "/?token=%C3%A9"):
        assert get(port, path).status == 401
        assert get(port, path, Authorization="Bearer ", Cookie=f"afterglow-{port}=x").status == 401
    assert refusal_of_socket(port) == 401
    cookie = get(port, f"/?token={token}").getheader("Set-Cookie")
    assert "HttpOnly" in cookie and "SameSite" in cookie
    for path in PATHS:
        assert get(port, path, Cookie=cookie.split(";")[0], Host="sdr.example").status == 200
        assert get(port, path, Authorization=f"Bearer {token}").status == 200
    assert get(port, f"/?token={token}", Host="other.example").status == 403
    assert stat.S_IMODE(os.stat(tmp_path / "log/token").st_mode) == 0o600
    assert serve(public_name="sdr.example").token == token


@pytest.mark.parametrize("text", ["", "short", "sixteen letters and spaces"])
def test_a_weak_token_is_refused(serve, tmp_path, text):
    (tmp_path / "own").write_text(text)
    with pytest.raises(ga.InputError, match="must hold one token"):
        serve(token_file=tmp_path / "own")


def test_other_sites_and_names_are_refused(serve):
    port = serve().port
    for path in PATHS:
        for origin in ("http://other.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"):
            assert get(port, path, Origin=origin).status == 403
        for host in ("other.example", "localhost.other.example", "192.0.2.7", "a@localhost", ""):
            assert get(port, path, Host=host, Origin=f"http://{host}").status in (400, 403)
        for of_a_proxy in ("X_Forwarded_For", "x_forwarded_proto", "Via", "Forwarded"):
            assert get(port, path, **{of_a_proxy: "1"}).status == 403
        assert get(port, path, Sec_Fetch_Site="cross-site").status == (200 if path == "/" else 403)
        for host in ("localhost:9999", "[::1]:1", f"127.0.0.1:{port}"):  # As through a tunnel.
            assert get(port, path, Host=host, Origin=f"http://{host}").status == 200
    assert refusal_of_socket(port, {"Origin": "http://other.example"}) == 403


def test_only_its_own_files_and_the_captures_are_served(serve, tmp_path):
    port, captures = serve().port, tmp_path / "log/captures"
    for secret in ("signal_out.sigmf-data", "log/signal_up.sigmf-data", "log/captures/notes.txt"):
        (tmp_path / secret).write_text("secret")
    (captures / "signal_link.sigmf-data").symlink_to(tmp_path / "signal_out.sigmf-data")
    (captures / "signal_folder.sigmf-data").mkdir()
    os.mkfifo(captures / "signal_pipe.sigmf-data")
    names = [
        "../signal_up.sigmf-data",
        "..%2Fsignal_up.sigmf-data",
        "%2e%2e/log.sqlite",
        "notes.txt",
    ]
    names += [f"signal_{each}.sigmf-data" for each in ("link", "folder", "pipe", "%00", "x" * 300)]
    names += [str(tmp_path / "signal_out.sigmf-data").replace("/", "%2F"), ""]
    paths = [f"/api/v1/log/captures/{name}" for name in names]
    for path in (*paths, "/../server.py", "/..%2Fserver.py", "/page/main.js", "/log.sqlite"):
        assert get(port, path).status == 404, path
    found = get(port, PATHS[-1])
    assert found.body == b"samples" and found.getheader("Content-Disposition").startswith("attach")
    assert "default-src 'self'" in get(port, "/").getheader("Content-Security-Policy")


def test_the_page_needs_no_other_host_and_writes_no_markup():
    for file in (ROOT / "python/gr_afterglow/frontends/web/page").iterdir():
        text = file.read_text().replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"https?://|innerHTML|outerHTML|insertAdjacentHTML|eval\(", text)


def test_clients_and_messages_are_bounded(serve):
    port = serve(max_clients=2).port
    with Client(port) as one, Client(port) as two, ExitStack() as idle:
        assert refusal_of_socket(port) == 503
        wrong = ["[" * 2000, "{", "[]", '{"type": "view"}', '{"type": {}}']
        wrong += ['{"type": "view", "columns": 1e9, "seconds": 1, "lines": 1}']
        wrong += ['{"type": "view", "columns": 9, "seconds": NaN, "lines": 1}']
        for text in wrong:
            one.send(text)
        one.until(lambda: len(one.refusals) == len(wrong))
        two.send(" " * 3000)
        while two.receive(answers=False) is not None:
            pass
        assert two.socket.close_code == 1009
        silent = [
            idle.enter_context(socket.create_connection(("127.0.0.1", port), 30)) for _ in range(80)
        ]
        assert silent[0].recv(1) == b"" and get(port, "/").status == 200
        assert one.receive()


def test_a_view_of_the_log_has_every_tuning_and_the_burst(serve):
    port = serve().port
    about = json.loads(get(port, "/api/v1/log").body)
    low, high = about["band"]
    assert about["span"] == [START, START + 2000] and high - low == 2 * RATE
    view = f"start={START}&end={START + 2000}&freq_low={low}&freq_high={high}&columns=128&lines=100"
    header, parts = unpacked(get(port, f"/api/v1/log/view?{view}").body)
    db = levels_in(parts["waterfall"], header["waterfall"], 128)[::-1]
    assert np.argwhere(db > -50).tolist() == [[12, 44], [62, 108]]
    assert db[12, 44] == pytest.approx(-12.3, abs=0.25) and db[3, 3] == -90 and db[80, 70] == -80
    assert np.isnan(db[:49, 64:]).all() and np.isnan(db[51:, :64]).all()
    assert tenths_in(parts["traces"])[[44, 108, 128]].tolist() == [-123, -23, -960]
    for wrong in ("", view.replace("=128", "=1e9"), view.replace(str(START), "nan"), "start=x"):
        assert get(port, f"/api/v1/log/view?{wrong}").status == 400


def test_signals_come_in_pages_and_as_csv(serve):
    port, numbers, query = serve().port, [], ""
    while query is not None:
        page = json.loads(get(port, f"/api/v1/log/signals?end={START + 450}{query}").body)
        numbers += [each["number"] for each in page["entries"]]
        query = page["next"] and "&until={until}&id={id}".format(**page["next"])
    assert numbers == list(range(450, 0, -1)) and page["entries"][-1]["capture"] is None
    assert json.loads(get(port, "/api/v1/log/signals?freq_low=101e6").body)["entries"] == []
    assert len(get(port, "/api/v1/log/signals.csv").body.splitlines()) == 501

"""The page, in headless Chromium."""

import os
import shutil
import signal
from contextlib import contextmanager

import numpy as np
import pytest

import gr_afterglow as ga
from gr_afterglow.results import style
from logs import CENTER, RATE, START, add_rows, band, command, writing
from support import write_sigmf

pytestmark = pytest.mark.debian_tools
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 780}, "device_scale_factor": 2, "has_touch": True}
NAME = "<img src=x onerror=alert(1)>"
TONE_HZ = CENTER - RATE / 4


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        path = os.environ.get("AFTERGLOW_CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    contexts, faults = [], []

    def open_page(url, size=DESKTOP):
        contexts.append(browser.new_context(**size))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


@contextmanager
def serving(*arguments):
    with command(*arguments, awaits="serving") as child:
        child.url = child.line.split()[-1]
        child.port = int(child.url.split(":")[2].split("/")[0])
        yield child


@pytest.fixture
def tone(tmp_path):
    """Steady at -30 dBFS, for long enough at a tenth of its speed."""
    write_sigmf(tmp_path / NAME, band(20, (), carrier_db=-30), sample_rate=RATE)
    return "monitor", tmp_path / f"{NAME}.sigmf-meta", "--speed", 0.2


def pixels(page):
    """As the browser shows them, and CSS pixels for each."""
    import cv2

    shot = np.frombuffer(page.locator("#plots").screenshot(), np.uint8)
    image = cv2.imdecode(shot, cv2.IMREAD_COLOR)[..., ::-1].astype(int)
    return image, page.locator("#plots").bounding_box()["width"] / image.shape[1]


def runs(is_in):
    """The first and the end of the two longest runs, in order."""
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False)).reshape(-1, 2)
    return sorted(edges[np.argsort(edges[:, 0] - edges[:, 1])[:2]].tolist())


def panes(image):
    """Found by their colour alone: the rows of each, and their columns."""
    is_plot = (image != style.rgb(style.BACKGROUND)).any(axis=2)
    upper, lower = runs(is_plot.mean(axis=1) > 0.7)
    across = max(runs(is_plot[slice(*lower)].mean(axis=0) > 0.95), key=np.ptp)
    return slice(*upper), slice(*lower), slice(*across)


def type_in(page, **fields):
    for name, text in fields.items():
        page.fill(f"#{name}", text)
        page.keyboard.press("Enter")


def until(page, condition):
    for _ in range(200):
        if condition():
            return
        page.wait_for_timeout(200)
    raise AssertionError("it did not happen")


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_tones_pixel_is_at_its_frequency_and_level(visit, tone, size):
    with serving(*tone, "--serve", 0) as server:
        page = visit(server.url, size)
        expect(page.locator("#usual")).to_contain_text("RBW 501 Hz")
        assert page.text_content("h1") == f"{NAME}.sigmf-meta" == page.title()
        assert page.evaluate("document.body.scrollWidth") == size["viewport"]["width"]
        assert not page.is_visible("#show-control") and not page.is_visible("#show-list")
        for name in ("hold", "mean", "live"):
            page.get_by_role("button", name=name, exact=True).last.click()
        if size is PHONE:
            page.click("#show-fields")
        type_in(page, ref="-10", range="50")
        for centre, span in ((CENTER - 125, RATE), (TONE_HZ + 3e3, 20e3)):
            if span < RATE:
                type_in(page, span=f"{span / 1e3}k", centre=f"{centre / 1e6} MHz")
            page.wait_for_timeout(2000)
            image, _ = pixels(page)
            upper, lower, across = panes(image)
            place = (TONE_HZ - centre) / span + 0.5
            slack = 1.5 * max(1 / (across.stop - across.start), 250 / span / 2)
            is_hit = np.ptp(image[upper, across], axis=2) > 40
            top = is_hit.any(axis=1).argmax()
            assert -10 - 50 * top / len(is_hit) == pytest.approx(-30, abs=0.7)
            x = np.flatnonzero(is_hit[top]).mean() + 0.5
            assert x / is_hit.shape[1] == pytest.approx(place, abs=slack)
            line = image[lower.start + 2, across].sum(axis=1)
            x = np.flatnonzero(line == line.max()).mean() + 0.5
            assert x / len(line) == pytest.approx(place, abs=slack)

        page.get_by_role("button", name="mean").click()
        at = {"x": (across.start + x) * pixels(page)[1] + 5, "y": 60}
        (page.tap if size is PHONE else page.click)("#plots", position=at)
        expect(page.locator("#markers")).to_contain_text("99.9360 MHz-30.0 dBFS mean")


def test_the_wheel_and_a_drag_keep_the_frequency_under_the_pointer(visit, tone):
    with serving(*tone, "--serve", 0, "--control") as server:
        page = visit(server.url)
        expect(page.locator("#span")).to_have_value("256 kHz")
        page.mouse.move(400, 150)
        expect(page.locator("#readout")).to_contain_text("MHz")
        hz = float(page.text_content("#readout").split()[0])
        page.mouse.wheel(0, -277.26)
        expect(page.locator("#span")).to_have_value("128 kHz")
        page.mouse.down()
        page.mouse.move(500, 150)
        page.mouse.up()
        page.mouse.move(500, 151)
        page.wait_for_timeout(500)
        assert float(page.text_content("#readout").split()[0]) == pytest.approx(hz, abs=3e-4)
        page.reload()
        expect(page.locator("#span")).to_have_value("128 kHz")
        page.click("#show-control")
        page.select_option("[name=window]", "hann")
        expect(page.locator("#usual")).to_contain_text("RBW 375 Hz")
        page.fill("[name=overlap]", "7")
        page.keyboard.press("Enter")
        expect(page.locator("#refusal")).to_contain_text("overlap must be")


def test_a_past_signal_is_found_and_its_capture_downloads(visit, cli, tmp_path):
    bursts = [(2, 0.05, 50e3, -20), (2.5, 0.05, -90e3, -20), (17, 0.05, 50e3, -20)]
    first = {"sample_start": 0, "frequency": CENTER, "datetime": "2026-01-03T04:05:00Z"}
    write_sigmf(tmp_path / "a", band(20, bursts), captures=[first], sample_rate=RATE)
    with writing(tmp_path / "log") as log:
        add_rows(log, START, 600, np.full((1008, 1024), -75), grid=_grid_of_the_command())
    assert cli("monitor", tmp_path / "a.sigmf-meta", "--out", tmp_path / "log").status == 0
    with serving("view", tmp_path / "log", "--serve", 0) as server:
        page = visit(server.url)
        expect(page.locator("#seconds")).to_have_value("7 d")
        expect(page.locator("#usual")).to_contain_text("rows of")
        image, _ = pixels(page)
        _, lower, across = panes(image)
        bright = image[lower, across].sum(axis=2)
        y, x = np.unravel_index(
            bright[:, len(bright[0]) // 2 :].argmax(),
            (len(bright), len(bright[0]) - len(bright[0]) // 2),
        )
        assert 1 - y / len(bright) == pytest.approx((2 + 4.1 / 24) / 7, abs=0.01)
        assert x / len(bright[0]) == pytest.approx(50e3 / RATE, abs=0.003)

        page.click("#show-list")
        expect(page.locator("#entries tr")).to_have_count(3)
        type_in(page, until="2026-01-03T06:05:10+02:00", seconds="1 min")
        expect(page.locator("#entries tr")).to_have_count(2)
        type_in(page, span="20k", centre="100.05")
        expect(page.locator("#entries tr")).to_have_count(1)
        expect(page.locator("#entries tr")).to_contain_text("01-03 04:05:0")
        for link in ("IQ", "meta"):
            with page.expect_download() as download:
                page.get_by_role("link", name=link).click()
            download.value.save_as(saved := tmp_path / download.value.suggested_filename)
        page.click("#auto")
        expect(page.locator("#entries tr")).to_have_count(3)
        page.locator("#entries td").first.click()
        expect(page.locator("#until")).to_have_value("2026-01-03 04:05:22")
        expect(page.locator("#remark")).to_contain_text("the density is of 2026-01-03 04:05:0")
        assert page.locator("#entries tr").count() == 3
    with ga.open_recording(saved) as cut:
        assert cut.center_freq == pytest.approx(CENTER + 50e3, abs=200)
        assert np.median(abs(cut.read_complex())) == pytest.approx(0.1, rel=0.05)


def _grid_of_the_command():
    from gr_afterglow.log.rows import Grid

    return Grid.of_spectra(ga.Settings(samp_rate=RATE, center_freq=CENTER))


def test_the_page_recovers_after_the_server_restarts(visit, tone, tmp_path):
    flags = "--out", tmp_path / "log", "--public-name", "sdr.example", "--no-signals"
    with serving(*tone, *flags, "--serve", 0) as server:
        assert "needs the token" in visit(server.url.split("?")[0]).content()
        page = visit(server.url)
        expect(page.locator("#usual")).to_contain_text("RBW 501 Hz")
        assert "token" not in page.url
        server.send_signal(signal.SIGKILL)
        expect(page.locator("#alarm")).to_contain_text("trying again")
    with serving(*tone, *flags, "--serve", server.port, "--window", "hann"):
        expect(page.locator("#usual")).to_contain_text("RBW 375 Hz")
        assert page.text_content("#alarm") == ""
        before = pixels(page)[0]
        until(page, lambda: (pixels(page)[0] != before).any())
        page.click("#show-log")
        expect(page.locator("#usual")).to_contain_text("logged")

"""The GRC files, the examples, and GNU Radio Companion itself."""

import importlib
import inspect
import os
import re
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from support import ROOT, environment, noise, run_python, tone, write_sigmf

pytestmark = pytest.mark.debian_tools
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
# Closes the window as its user would, once it has drawn a signal.
CLOSE_WHEN_DRAWN = """
import runpy, sys
from PyQt5 import Qt
sys.argv = sys.argv[1:]
module = runpy.run_path(sys.argv[0])
class closing(module[sys.argv[0][:-3]]):
    def show(self):
        super().show()
        self.poll = Qt.QTimer(interval=20, timeout=self.look)
        self.poll.start()
    def look(self):
        glance = self.display.widget.plots.glance
        if glance and glance.traces.spectra:
            print(glance.settings.freq_hz[glance.traces.hold_db.argmax()])
            self.poll.stop()
            self.close()
module["main"](closing)
"""


def run(*command, **keywords):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=500, **keywords
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Every example, through grcc and the blocks that `install-grc` put in a fresh home."""
    home = tmp_path_factory.mktemp("home")
    run(sys.executable, "-m", "gr_afterglow", "install-grc", env=environment(HOME=str(home)))
    run("grcc", "-o", home, *EXAMPLES, env=environment(HOME=str(home)))
    return home


@pytest.fixture(scope="module")
def definitions():
    yaml = importlib.import_module("yaml")
    loaded = [yaml.safe_load(path.read_text()) for path in (ROOT / "grc").glob("*.yml")]
    return {each["id"].removeprefix("afterglow_"): each for each in loaded}


def block_names(module):
    return {name for name in module.__all__ if inspect.isclass(getattr(module, name))}


def test_every_block_has_a_definition_and_an_example(definitions, compiled):
    from gnuradio import afterglow

    generated = "".join((compiled / path.with_suffix(".py").name).read_text() for path in EXAMPLES)
    assert (
        set(definitions)
        == block_names(afterglow)
        == set(re.findall(r"= afterglow\.(\w+)\(", generated))
    )


def test_each_definition_matches_its_constructor(definitions, display, tmp_path):
    noise(10).tofile(tmp_path / "r.cf32")
    sizes = {"complex": 8, "float": 4, "int": 4, "short": 2, "byte": 1, "sc16": 4, "sc8": 2}
    lines = ["from gnuradio import afterglow"]
    for name, definition in definitions.items():
        values, scope = {}, {"samp_rate": 1e6}
        for each in definition["parameters"][: -1 if name.endswith("sink") else None]:
            text = each["dtype"] in ("string", "file_open")
            value = each["default"] if text else eval(each["default"], {"samp_rate": 1e6})
            values[each["id"]] = scope[each["id"]] = (
                str(tmp_path / "r.cf32") if each["id"] == "path" else value
            )
            if "option_attributes" in each:
                port = each["option_attributes"]["port"][each["options"].index(each["default"])]
                scope[each["id"]] = type("Choice", (), {"port": port})

        def filled(text, scope=scope):
            return eval(text[2:-1].strip(), dict(scope)) if str(text).startswith("${") else text

        assert all(map(filled, definition.get("asserts", ()))) and definition["documentation"]
        assert set(re.findall(r"(\w+)=\$\{\1\}", definition["templates"]["make"])) == set(values)
        lines.append(f"block = afterglow.{name}(**{values!r})")
        for side, signature in (("inputs", "in_sig"), ("outputs", "out_sig")):
            ports = [port for port in definition.get(side, ()) if not filled(port.get("hide"))]
            streams = [
                sizes[filled(p["dtype"])] * filled(p.get("vlen", 1)) for p in ports if "dtype" in p
            ]
            lines.append(f"assert [t.itemsize for t in block.{signature}()] == {streams}, {name!r}")
        for callback in definition["templates"].get("callbacks", ()):
            assert (
                "=" not in callback
            )  # GRC would rewrite a keyword that is also a variable's name.
            call = re.sub(
                r"\$\{(\w+)\}", lambda match, values=values: repr(values[match[1]]), callback
            )
            lines.append(f"assert block.{call}, {name!r}")
    done = run_python("-c", "\n".join(lines), env=display)
    assert done.returncode == 0, done.stderr


def test_grc_defaults_are_the_librarys(definitions):
    from gnuradio import afterglow

    # A dialog needs a port type, a mask, and the flowgraph's own rate.
    meant = {
        ("trigger", "mask_db"): "-40",
        ("recording_source", "output_type"): "'cf32'",
        ("qt_sink", "samp_rate"): "samp_rate",
        ("peaks", "samp_rate"): "samp_rate",
    }
    compared, different = set(), {}
    for name, definition in definitions.items():
        arguments = inspect.signature(getattr(afterglow, name).__init__).parameters
        for each in definition["parameters"]:
            if each["id"] == "gui_hint" or arguments[each["id"]].default is inspect.Parameter.empty:
                continue
            compared.add(name)
            default, is_text = arguments[each["id"]].default, each["dtype"] == "string"
            shown = each["default"] if is_text else eval(each["default"], {"samp_rate": None})
            if shown != ((default or "") if is_text else default):
                different[name, each["id"]] = each["default"]
    assert different == meant and compared == block_names(afterglow)


def test_the_headless_examples_run(compiled):
    def example(*arguments):
        return run(sys.executable, *arguments, cwd=compiled, env=environment())

    printed = re.findall(r"freq_hz \. #\[([\d.]+)", example("analyzer_peaks.py"))
    assert list(map(float, printed)) == pytest.approx([100.25e6] * 2, abs=100)
    example("equalized_density.py")
    assert (np.fromfile(compiled / "strongest_bin.i32", "i4") == 640).all()
    assert (
        np.fromfile(compiled / "density.u8", "u1").reshape(3, -1).max(axis=1).tolist() == [255] * 3
    )
    np.full((8000, 2), 16384, "i2").tofile(compiled / "pulses.sc16")
    example("unpack_and_pad.py")
    assert np.fromfile(compiled / "padded.cf32", "c8").reshape(2, 32, 512).sum() == 4000 + 4000j
    samples = noise(500_000, -50)
    samples[400_000:403_000] += tone(3000, 0.125, -20)
    write_sigmf(compiled / "band", samples)
    assert "peak_db" in example("watch_band.py") and len(os.listdir(compiled / "captures")) == 2
    assert "peak -19.98 dBFS at 100125000 Hz" in example(
        ROOT / "examples/analyze_recording.py", "band"
    )
    line = re.search(r"at (\S+) km/s; (\d+) bins", example(ROOT / "examples/hydrogen_line.py"))
    assert float(line[1]) == pytest.approx(-40, abs=3) and 1 <= int(line[2]) <= 3


BREAK_THEN_RUN = """
import runpy, sys
from gnuradio.afterglow._pump import Pump
Pump.work = lambda *_: 1 / 0
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize("script", ["analyzer_peaks.py", ROOT / "examples/analyze_recording.py"])
def test_an_example_fails_when_a_block_did(compiled, script):
    write_sigmf(compiled / "short", noise(5000))
    recording = [] if isinstance(script, str) else ["short"]
    done = run_python("-c", BREAK_THEN_RUN, script, *recording, cwd=compiled)
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr.splitlines()[-1]


def test_a_generated_window_opens_runs_and_closes_twenty_times(compiled, display):
    for _ in range(20):
        done = run_python("-c", CLOSE_WHEN_DRAWN, "live_display.py", cwd=compiled, env=display)
        assert (done.returncode, done.stdout.strip()) == (0, "100250000.0"), done.stderr


def test_the_close_look_finds_its_carrier(compiled, display):
    done = run_python("-c", CLOSE_WHEN_DRAWN, "close_look.py", cwd=compiled, env=display)
    assert (done.returncode, done.stdout.strip()) == (0, "100300000.0"), done.stderr


def test_frames_reach_a_remote_window(compiled, display):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = ["--address", f"tcp://127.0.0.1:{probe.getsockname()[1]}"]
    with subprocess.Popen(
        [sys.executable, "remote_sender.py", *address], cwd=compiled, env=environment()
    ) as sender:
        try:
            done = run_python(
                "-c",
                CLOSE_WHEN_DRAWN,
                "remote_display.py",
                *address,
                cwd=compiled,
                env=display,
                timeout=90,
            )
        finally:
            sender.kill()
    assert (done.returncode, done.stdout.strip()) == (0, "100250000.0"), done.stderr


def test_companion_starts_and_opens_an_example(compiled, display, tmp_path):
    settings = environment(HOME=str(compiled), **display)
    search = ["xdotool", "search", "--onlyvisible", "--name", "live_display"]
    command, log = ["gnuradio-companion", ROOT / "examples/live_display.grc"], tmp_path / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env={**settings, "PYTHONUNBUFFERED": "1"}, stdout=output, stderr=output
        ) as companion,
    ):
        try:
            deadline = time.monotonic() + 120
            while subprocess.run(search, env=settings, capture_output=True).returncode:
                assert companion.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
        finally:
            companion.kill()
    assert ">>> Done" in log.read_text() and str(compiled) in log.read_text()


def test_the_documented_apt_lines_name_what_the_set_up_installs():
    script = (ROOT / "scripts/setup").read_text()
    listed = re.search(r"apt_packages=\((.*?)\n\)", script, re.DOTALL)[1]
    page = (ROOT / "docs/getting-started.md").read_text().replace("\\\n", "")
    documented = " ".join(re.findall(r"sudo apt install ([^#\n]*)", page))
    assert set(documented.split()) == set(re.sub("#.*", "", listed).split())

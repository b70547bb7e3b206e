"""The GRC files, the examples, and GNU Radio Companion itself."""

import ast
import importlib
import inspect
import json
import os
import re
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import companion
import gr_afterglow as ga
from clients import Client, get
from gr_afterglow.sources import scene
from support import ROOT, environment, noise, plain_spectra, run_python, tone, write_sigmf

pytestmark = pytest.mark.debian_tools
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
CHOOSERS = ("mask_file", "calibration_file")
# Prints an expression once it is true and the window has moved, then closes that as its user would.
CLOSE_WHEN_DRAWN = """
import os, re, runpy, sys
import numpy as np
from gnuradio import blocks
from PyQt5 import Qt
expression, sys.argv = sys.argv[1], sys.argv[2:]
module = runpy.run_path(sys.argv[0])
def strongest(block):
    totals = block.snapshot()
    return totals.spectra and totals.freq_hz[totals.max_db.argmax()]
class closing(module[sys.argv[0][:-3]]):
    def start(self):
        if hasattr(self, "subscribe"):  # A frame sink has no snapshot.
            self.frame = blocks.probe_signal_vf((5 + 128) * 1024)
            self.connect(self.subscribe, self.frame)
        super().start()
    def show(self):
        super().show()
        self.last, self.poll = (), Qt.QTimer(interval=100, timeout=self.look)
        self.poll.start()
    def look(self):
        image = self.grab().toImage()
        pixels = np.frombuffer(image.bits().asstring(image.byteCount()), "u4")
        has_moved = len(pixels) == len(self.last) and (pixels != self.last).sum() > 3000
        self.last = pixels
        if has_moved and (found := eval(expression)):
            print(found)
            self.poll.stop()
            self.close()
module["main"](closing)
# GNU Radio 3.10.5's own Qt sinks read their freed widgets at exit, which now and then crashes.
if re.search(r"qtgui[.][a-z_]*sink", open(sys.argv[0]).read()):
    sys.stdout.flush()
    os._exit(0)
"""
# The demo scene's hopper and its bursts are stronger than all else in it.
LOUDEST = 868e6 + 4e6 * np.array([*np.linspace(0.075, 0.375, 7), -0.425, 0.44])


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


def when_drawn(expression, *command, **keywords):
    done = run_python("-c", CLOSE_WHEN_DRAWN, expression, *command, timeout=90, **keywords)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_every_block_is_offered_once_and_has_an_example(definitions):
    from gnuradio import afterglow

    offered = [name for name, each in definitions.items() if each["category"] == "[Afterglow]"]
    used = re.findall(r"id: afterglow_(\w+)", "".join(path.read_text() for path in EXAMPLES))
    assert sorted(name.removesuffix("_named") for name in offered) == sorted(block_names(afterglow))
    assert set(used) == set(offered)


def test_each_definition_matches_its_constructor(definitions, display, tmp_path):
    sizes = {"complex": 8, "float": 4, "int": 4, "short": 2, "byte": 1, "sc16": 4, "sc8": 2}
    lines = ["from PyQt5 import Qt", "from gnuradio import afterglow", "samp_rate = 1e6"]
    lines += ["app = Qt.QApplication([])", "self = Qt.QWidget()"]
    lines += ["self.top_layout = Qt.QVBoxLayout(self)"]
    for name, definition in definitions.items():
        ids = [each["id"] for each in definition["parameters"]]
        every_output = {
            key: "True" for key in ids if key.startswith("output_") and "_named" in name
        }
        block = companion.placed(definition["id"], path="demo:", port="0", **every_output)
        block.validate()
        errors = [text for _, text in block.iter_error_messages()]
        assert set(errors) <= {"Port is not connected."} and definition["documentation"], name

        make = block.templates.render("make")
        passed = {each.arg: each.value for each in ast.parse(make).body[0].value.keywords}
        for key in set(ids) - {*every_output, "gui_hint", "own_window", *CHOOSERS}:
            typed = ast.parse(block.params[key].to_code(), mode="eval").body
            assert ast.dump(passed[key]) == ast.dump(typed), (name, key)
        lines.append(f"self.block = {make}")
        for ports, signature in ((block.active_sinks, "in_sig"), (block.active_sources, "out_sig")):
            streams = [port for port in ports if port.domain == "stream"]
            items = [sizes[port.dtype] * port.vlen for port in streams]
            lines.append(f"assert [t.itemsize for t in self.block.{signature}()] == {items}")
        if every_output:
            lines.append(f"assert list(self.block.output_names) == {[p.key for p in streams]}")
        for callback in block.get_callbacks():
            assert "=" not in callback  # GRC would rewrite a keyword that is a variable's name.
            lines.append(f"assert {callback}, {(name, callback)!r}")
    done = run_python("-c", "\n".join(lines), env=display, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_grc_defaults_are_the_librarys(definitions):
    from gnuradio import afterglow

    # A dialog needs a port type, a mask, a window, and the flowgraph's own rate.
    meant = {
        ("trigger", "mask_db"): -40,
        ("sweep", "show"): True,
        ("recording_source", "output_type"): "cf32",
        ("qt_sink", "samp_rate"): "the flowgraph's",
        ("peaks", "samp_rate"): "the flowgraph's",
    }
    compared, different = set(), {}
    for name, definition in definitions.items():
        made = name.removesuffix("_named")
        arguments = inspect.signature(getattr(afterglow, made).__init__).parameters
        make = companion.placed(definition["id"]).templates.render("make")
        for each in ast.parse(make).body[0].value.keywords:
            default = arguments[each.arg].default
            if default is inspect.Parameter.empty:
                continue
            compared.add(made)
            code = ast.unparse(each.value).removesuffix(" or not isinstance(self, Qt.QWidget)")
            shown = eval(code, {"samp_rate": "the flowgraph's"})
            if shown != default and (shown, default) != ("", None):
                different[name, each.arg] = shown
    assert different == meant and compared == block_names(afterglow)


def test_the_examples_say_what_to_look_for():
    for path in EXAMPLES:
        graph = companion.platform().make_flow_graph(str(path))
        assert graph.get_block("what_to_look_for").comment, path


@pytest.mark.parametrize("name", ["soapy_display", "uhd_display"])
def test_the_controls_of_a_radio_example_reach_its_radio(compiled, name):
    program = ast.parse((compiled / f"{name}.py").read_text())
    methods = {f.name: ast.unparse(f) for f in ast.walk(program) if isinstance(f, ast.FunctionDef)}
    for control in ("center_freq", "gain"):
        assert re.search(rf"self\.radio\.set_\w+\(.*self\.{control}", methods[f"set_{control}"])
        assert f"self.set_{control}" in methods["__init__"]


def test_the_headless_examples_run(compiled):
    def example(*arguments):
        return run(sys.executable, *arguments, cwd=compiled, env=environment())

    printed = re.findall(r"freq_hz \. #\[([\d.]+)", example("analyzer_peaks.py"))
    assert list(map(float, printed)) == pytest.approx([100.25e6] * 2, abs=100)
    example("unpack_and_pad.py")
    padded = np.fromfile(compiled / "padded.cf32", "c8").reshape(10, 32, 512)
    pulses = np.concatenate([scene.slot(0), scene.slot(1)])[:40_000].reshape(10, 16, 250)
    assert abs(padded - np.pad(pulses, [(0, 0), (0, 16), (0, 262)])).max() < 2**-15
    assert "peak_db" in example("watch_band.py", "--folder", "of_the_demo")
    assert list(compiled.glob("of_the_demo/*.sigmf-meta"))
    samples = noise(500_000, -50)
    samples[400_000:403_000] += tone(3000, 0.125, -20)
    write_sigmf(compiled / "band", samples)
    assert "peak_db" in example("watch_band.py", "--recording", "band")
    assert len(os.listdir(compiled / "captures")) == 2
    peak = re.search(r"at (\S+) Hz", example(ROOT / "examples/analyze_recording.py"))
    assert abs(LOUDEST - float(peak[1])).min() < 30e3
    assert "peak -19.98 dBFS at 100125000 Hz" in example(
        ROOT / "examples/analyze_recording.py", "band"
    )
    line = re.search(r"at (\S+) km/s; (\d+) bins", example(ROOT / "examples/hydrogen_line.py"))
    assert float(line[1]) == pytest.approx(-40, abs=3) and 1 <= int(line[2]) <= 3


def test_the_log_and_the_page_of_the_example(compiled):
    program = [sys.executable, "log_and_serve.py", "--port", "0"]
    with subprocess.Popen(
        program, cwd=compiled, env=environment(), stderr=subprocess.PIPE
    ) as child:
        try:
            port = next(
                int(each[1]) for line in child.stderr if (each := re.search(rb":(\d+)/", line))
            )
            with Client(port) as client:
                client.until(lambda: client.peak()[1] > -20)
                assert abs(LOUDEST - client.peak()[0]).min() < 40e3
                client.until(lambda: json.loads(get(port, "/api/v1/log/signals").body)["entries"])
        finally:
            child.terminate()
    assert child.returncode == 0
    assert ga.open_log(compiled / "afterglow-log").tunings()[0].center_freq == 868e6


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
        found = when_drawn("strongest(self.display)", "live_display.py", cwd=compiled, env=display)
        assert abs(LOUDEST - found).min() < 30e3


def test_the_close_look_finds_its_carrier(compiled, display):
    found = when_drawn("strongest(self.display)", "close_look.py", cwd=compiled, env=display)
    assert found == 100.3e6


def test_bursts_reach_a_demodulator(compiled, display):
    count = "self.demodulator.nitems_read(0)"
    found = when_drawn(
        f"{count} > 1e5 and {count}", "demodulate_bursts.py", cwd=compiled, env=display
    )
    assert found > 1e5


def test_the_stages_are_on_screen(compiled, display):
    drawn = "[i.image for i in self.pictures.scene().items() if hasattr(i, 'image')]"
    found = when_drawn(
        f"self.equalized.nitems_read(0) > 1 and [each.tolist() for each in {drawn}]",
        "equalized_density.py",
        cwd=compiled,
        env=display,
    )
    plain, equalized = sorted(map(np.array, found), key=np.sum)
    assert plain.shape == equalized.shape == (128, 512) and equalized.max() == 255
    assert equalized[equalized > 0].mean() == pytest.approx(128, abs=20)
    # Rows are levels, from -120 dB up to 0. The band's edge holds only noise.
    floor = np.median(plain_spectra(scene.slot(0), 512)[:, :16])
    assert plain[:, :16].sum(axis=1).argmax() * 120 / 128 - 120 == pytest.approx(floor, abs=3)


def test_the_spectrometer_tells_a_carrier_from_hydrogen(compiled, display):
    curves = "(pixels == 0xFF0000FF).sum() > 1500"  # Stock sinks draw in blue.
    told = "[(s := self.spectrometer.snapshot()).mean_db.tolist(), s.kurtosis.tolist()]"
    found = when_drawn(
        f"{curves} and {told}", "hydrogen_spectrometer.py", cwd=compiled, env=display
    )
    level, kurtosis = np.array(found)
    carrier, cloud = (round(128 + (mhz - 1420.4) / 2.4 * 256) for mhz in (1419.8, 1420.6))
    assert min(level[[carrier, cloud]]) > np.median(level) + 1
    assert list(np.flatnonzero(abs(kurtosis - 1) > 0.12)) == [carrier]


def test_frames_reach_a_remote_window(compiled, display):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = ["--address", f"tcp://127.0.0.1:{probe.getsockname()[1]}"]
    with subprocess.Popen(
        [sys.executable, "remote_sender.py", *address], cwd=compiled, env=environment()
    ) as sender:
        try:
            found = when_drawn(
                "self.display.nitems_read(0) and int(np.argmax(self.frame.level()[:1024]))",
                *("remote_display.py", *address),
                cwd=compiled,
                env=display,
            )
        finally:
            sender.kill()
    assert abs(LOUDEST - (868e6 + (found - 512) * 4e6 / 1024)).min() < 30e3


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

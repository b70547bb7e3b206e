"""What a user of Companion relies on: its dialogs, the programs it generates, and their windows."""

import ast
import importlib
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import companion
import gr_afterglow
from gr_afterglow.sources import scene
from support import ROOT, environment, noise, run_python, write_sigmf

pytestmark = pytest.mark.debian_tools
UNCONNECTED = "Port is not connected."
DEMO = ("afterglow_recording_source", {"path": "demo:", "real_time": "True", "repeat": "True"})
SINK = ("afterglow_qt_sink", {"samp_rate": "4e6", "center_freq": "868e6", "title": "the sink"})
# `wait_for_motion` returns once a widget's picture has changed in thousands of places.
LOOKING = """
import json, time
import numpy as np
from PyQt5 import Qt
def pixels(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.bits().asstring(image.byteCount()), "u4")
def wait_for_motion(look, pause):
    last = ()
    while len(now := look()) != len(last) or (now != last).sum() < 3000:
        last = now
        pause(0.1)
def spin(seconds):
    loop = Qt.QEventLoop()
    Qt.QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec_()
"""


@pytest.fixture
def generate(tmp_path):
    """Saves a flowgraph, and has grcc write its program in `tmp_path`."""

    def generated(name, *arguments, **options):
        saved = companion.flowgraph(name, *arguments, **options)
        (tmp_path / f"{name}.grc").write_text(importlib.import_module("yaml").dump(saved))
        places = {"HOME": tmp_path, "GRC_HIER_PATH": tmp_path, "GRC_BLOCKS_PATH": ROOT / "grc"}
        done = subprocess.run(
            ["grcc", "-o", tmp_path, tmp_path / f"{name}.grc"],
            env=environment(**{key: str(path) for key, path in places.items()}),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return generated


@pytest.fixture
def program(tmp_path, display):
    """Runs code beside the generated programs, and gives what it prints last."""

    def run(code):
        done = run_python("-c", LOOKING + code, cwd=tmp_path, env=display, timeout=120)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        assert "QObject" not in done.stderr  # Qt's complaints about the wrong thread.
        return json.loads(done.stdout.splitlines()[-1])

    return run


def arguments_of(block):
    call = ast.parse(block.templates.render("make")).body[0].value
    return {each.arg: ast.unparse(each.value) for each in call.keywords}


# Windows


def test_a_no_gui_flowgraph_gets_a_window_that_moves_and_may_be_closed(generate, program):
    generate("plain", "no_gui", {"source": DEMO, "sink": SINK}, ["source 0 sink 0"])
    seen = program("""
from gr_afterglow.frontends.qt.own_thread import on_qt_thread
from plain import plain
graph = plain()
graph.start()
widget = graph.sink.widget
wait_for_motion(lambda: on_qt_thread(lambda: pixels(widget)), time.sleep)
shown = on_qt_thread(lambda: widget.isWindow() and widget.isVisible())
on_qt_thread(widget.close)
read = graph.sink.nitems_read(0)
while graph.sink.nitems_read(0) < read + 2e6:
    time.sleep(0.05)
graph.stop(), graph.wait()
print(json.dumps([shown, str(graph.sink.error)]))
""")
    assert seen == [True, "None"]


@pytest.mark.parametrize("ending", ["Enter", "Ctrl-C", "Companion's stop button"])
def test_a_no_gui_program_ends_cleanly_with_its_window_open(generate, tmp_path, display, ending):
    blocks, how = {"source": DEMO, "sink": SINK}, "prompt" if ending == "Enter" else "run"
    generate("plain", "no_gui", blocks, ["source 0 sink 0"], run_options=how)
    settings = environment(**display)
    search = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "the sink"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "plain.py"], cwd=tmp_path, env=settings, **pipes) as run:
        try:
            subprocess.run(search, env=settings, timeout=90, check=True)
            time.sleep(1)  # The program sets its handlers just after it has made its blocks.
            if ending != "Enter":
                run.send_signal(signal.SIGINT if ending == "Ctrl-C" else signal.SIGTERM)
            errors = run.communicate("\n", timeout=30)[1]
        finally:
            run.kill()
    assert (run.returncode, errors) == (0, "")


def test_a_window_that_is_drawn_while_python_exits_logs_no_error(generate, program):
    generate("plain", "no_gui", {"source": DEMO, "sink": SINK}, ["source 0 sink 0"])
    assert program("""
import atexit
from plain import plain
graph = plain()
graph.start()
while not graph.sink.widget.plots.glance:
    time.sleep(0.05)
# These run last to first, when thread pools take no more work and the window is still open.
for step in (graph.wait, graph.stop, lambda: time.sleep(1.5)):
    atexit.register(step)
print("true")
""")


def test_an_open_dialog_does_not_keep_a_program_from_ending(program):
    assert program("""
from gnuradio import afterglow
from gr_afterglow.frontends.qt.own_thread import on_qt_thread
sink = afterglow.qt_sink(own_window=True)
on_qt_thread(lambda: Qt.QTimer.singleShot(0, lambda: Qt.QFileDialog.getSaveFileName(sink.widget)))
while not on_qt_thread(lambda: bool(Qt.QApplication.activeModalWidget())):
    time.sleep(0.05)
print("true")
""")


def test_a_no_gui_flowgraph_says_that_it_has_no_screen(generate, tmp_path):
    generate("plain", "no_gui", {"source": DEMO, "sink": SINK}, ["source 0 sink 0"])
    no_screen = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
    done = run_python("plain.py", cwd=tmp_path, env=no_screen, timeout=60)
    assert done.returncode == 1 and "DISPLAY is not set" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("kind", "hint", "is_inside"),
    [("hb_qt_gui", "", True), ("hb_qt_gui", "0,1", True), ("hb", "", False)],
)
def test_the_sink_works_in_a_hier_block(generate, program, kind, hint, is_inside):
    pad = ("pad_source", {"type": "complex", "label": "in"})
    sink = (SINK[0], SINK[1] | {"gui_hint": hint})
    generate("inner", kind, {"pad": pad, "sink": sink}, ["pad 0 sink 0"])
    generate("outer", "qt_gui", {"source": DEMO, "hier": ("inner", {})}, ["source 0 hier 0"])
    seen = program("""
app = Qt.QApplication([])
from outer import outer
graph = outer()
graph.start(), graph.show()
widget = graph.hier.sink.widget
wait_for_motion(lambda: pixels(widget), spin)
print(json.dumps([widget.isVisible(), graph.isAncestorOf(widget)]))
graph.close()
""")
    assert seen == [True, is_inside]


@pytest.mark.parametrize("own_window", [False, True])
def test_closed_windows_are_freed(program, own_window):
    left, growth = program(f"""
import gc, weakref
from gnuradio import afterglow, gr
from gr_afterglow.frontends.qt.own_thread import on_qt_thread
app, pause = (None, time.sleep) if {own_window} else (Qt.QApplication([]), spin)
def mib():
    return int(open("/proc/self/statm").read().split()[1]) / 256
def open_and_close():
    graph, sink = gr.top_block(), afterglow.qt_sink(4e6, own_window={own_window})
    graph.connect(afterglow.recording_source("demo:", real_time=True, repeat=True), sink)
    on_qt_thread(sink.widget.show)
    graph.start()
    wait_for_motion(lambda: on_qt_thread(lambda: pixels(sink.widget)), pause)
    graph.stop(), graph.wait()
    on_qt_thread(sink.widget.close)
    return weakref.ref(sink.widget)
left, sizes = 0, []
for _ in range(12):
    widget, deadline = open_and_close(), time.monotonic() + 3
    while widget() is not None and time.monotonic() < deadline:
        gc.collect(), pause(0.05)
    left += widget() is not None
    sizes.append(mib())
print(json.dumps([left, (min(sizes[-3:]) - min(sizes[3:6])) / 6]))
""")
    assert left == 0 and growth < 5


def test_closing_the_main_window_ends_a_program_whose_sink_has_its_own(generate, program):
    sink = (SINK[0], SINK[1] | {"own_window": "True"})
    generate("apart", "qt_gui", {"source": DEMO, "sink": sink}, ["source 0 sink 0"])
    assert program("""
import apart
class closing(apart.apart):
    def show(self):
        super().show()
        Qt.QTimer.singleShot(500, self.close)
apart.main(closing)
print("true")
""")


def test_a_variable_reaches_a_running_sink(generate, program):
    first = {"size": "1024", "centre": "868e6", "top": "0", "taper": "'hann'"}
    variables = {name: ("variable", {"value": value}) for name, value in first.items()}
    typed = {"fft_size": "size", "center_freq": "centre", "ref_level": "top", "window": "taper"}
    sink = (SINK[0], SINK[1] | typed | {"follow_tags": "False"})
    generate("live", "qt_gui", {**variables, "source": DEMO, "sink": sink}, ["source 0 sink 0"])
    seen = program("""
app = Qt.QApplication([])
from live import live
graph = live()
graph.start(), graph.show()
graph.set_size(512), graph.set_centre(433e6), graph.set_top(-10), graph.set_taper("hamming")
def now():
    settings = graph.sink.snapshot().settings
    return [settings.fft_size, settings.center_freq, settings.ref_level, settings.window]
deadline = time.monotonic() + 60
while now() != [512, 433e6, -10, "hamming"] and time.monotonic() < deadline:
    spin(0.1)
print(json.dumps(now()))
graph.close()
""")
    assert seen == [512, 433e6, -10, "hamming"]


# Dialogs and ports


@pytest.mark.parametrize("word", ["spectrum", "waterfall", "fosphor"])
def test_a_search_finds_the_sink(word):
    assert word in companion.platform().blocks["afterglow_qt_sink"].label.lower()


def test_the_sinks_first_tab_is_short_and_has_the_gui_hint():
    parameters = companion.placed("afterglow_qt_sink").params.values()
    shown = [each.key for each in parameters if each.category == "General" and each.hide != "all"]
    assert "gui_hint" in shown and len(shown) <= 7


def test_every_list_shows_its_default_by_name():
    """Companion looks the text up among the options, so a number there is never found."""
    ours = [key for key in companion.platform().blocks if key.startswith("afterglow_")]
    lists = [p for key in ours for p in companion.placed(key).params.values() if p.options]
    assert lists and [each for each in lists if each.value not in each.options] == []
    assert all(each.options for each in lists if each.dtype == "bool")


@pytest.mark.parametrize(
    ("typed", "mask"),
    [
        ({}, "-40"),
        ({"mask_db": "[(0, -30), (1e5, -50)]"}, "[(0, -30), (100000.0, -50)]"),
        ({"mask_db": "(0, -30), (1e5, -50)"}, "((0, -30), (100000.0, -50))"),
        ({"mask_file": "my mask.csv"}, "'my mask.csv'"),
        ({"learn": "0.5"}, "None"),
        ({"box": "0, 1e5, -50, -20"}, "None"),
    ],
)
def test_any_other_criterion_replaces_the_triggers_mask(typed, mask):
    block = companion.placed("afterglow_trigger", **typed)
    assert set(companion.errors(block)) == {UNCONNECTED}
    assert arguments_of(block)["mask_db"] == mask


@pytest.mark.parametrize(
    "typed",
    [
        {"mask_db": ""},
        {"mask_file": "mask.csv", "learn": "1"},
        {"box": "1, 2, 3"},
        {"one_sided": "True"},
    ],
)
def test_a_trigger_that_could_not_start_is_red(typed):
    assert set(companion.errors(companion.placed("afterglow_trigger", **typed))) > {UNCONNECTED}


def test_every_setting_that_names_a_file_has_a_chooser():
    from gnuradio import afterglow

    from gr_afterglow.core.settings.signatures import settings_of

    declared = settings_of(afterglow.qt_sink.__init__)
    paths = [name for name, each in declared.items() if "Path" in each.annotation]
    parameters = companion.placed("afterglow_qt_sink").params.values()
    choosers = [each.key for each in parameters if each.dtype in ("file_open", "dir_select")]
    assert len(choosers) == len(paths) >= 4, (paths, choosers)


def test_an_empty_box_is_none():
    block = companion.placed("afterglow_qt_sink", zoom_span="", window_length="", box="")
    passed = arguments_of(block)
    assert [passed["zoom_span"], passed["window_length"], passed["box"]] == ["None"] * 3
    assert set(companion.errors(block)) == {UNCONNECTED}


def test_a_wire_stays_on_its_output_when_others_are_switched(generate, program):
    """min and max go, so argmax is the second stream though it is the fourth port."""
    chosen = {"output_min": "False", "output_max": "False"}
    chosen |= {"output_argmin": "True", "output_argmax": "True"}
    vector = {"type": "float", "vector": "[5, 9, 2, 7]", "repeat": "False", "vlen": "4"}
    blocks = {
        "source": ("blocks_vector_source_x", vector),
        "extremes": ("afterglow_minmax_named", {"vlen": "4", **chosen}),
        "low": ("blocks_vector_sink_x", {"type": "int"}),
        "high": ("blocks_vector_sink_x", {"type": "int"}),
    }
    ports = companion.placed("afterglow_minmax_named", **chosen).active_sources
    assert [port.name for port in ports] == ["argmin", "argmax"]
    wires = ["source 0 extremes 0", "extremes argmax high 0", "extremes argmin low 0"]
    generate("named", "no_gui", blocks, wires)
    code = "from named import named\ng = named()\ng.run()\nprint([*g.low.data(), *g.high.data()])"
    assert program(code) == [2, 1]


def test_python_connects_and_disconnects_by_name():
    from gnuradio import afterglow, blocks, gr

    graph, high, unused = gr.top_block(), blocks.vector_sink_f(), blocks.vector_sink_f()
    extremes = afterglow.minmax(4, outputs=("min", "max"))
    graph.connect(blocks.vector_source_f([5, 9, 2, 7], vlen=4), (extremes, "max"), high)
    graph.connect((extremes, "min"), unused)
    graph.disconnect((extremes, "min"), unused)
    graph.connect((extremes, "min"), low := blocks.vector_sink_f())
    with pytest.raises(gr_afterglow.SettingsError, match="no output 'argmax'; it has min, max"):
        graph.connect((extremes, "argmax"), unused)
    graph.run()
    assert [list(each.data()) for each in (low, high, unused)] == [[2], [9], []]


# Recording Source


def played(source):
    """Its samples, and the seconds that they took."""
    from gnuradio import blocks, gr

    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, sink)
    began = time.monotonic()
    graph.run()
    return time.monotonic() - began, np.array(sink.data(), "c8")


@pytest.mark.parametrize("rate", [20, 48e3])
def test_real_time_takes_as_long_as_the_recording(tmp_path, rate):
    from gnuradio import afterglow

    samples = noise(int(1.5 * rate))
    path = write_sigmf(tmp_path / "slow", samples, sample_rate=rate)
    seconds, got = played(afterglow.recording_source(path, real_time=True))
    assert 1.4 < seconds < 2.5 and np.array_equal(got, samples)
    assert played(afterglow.recording_source(path))[0] < 1


def test_real_time_stops_at_once_between_slow_samples(tmp_path):
    from gnuradio import afterglow, blocks, gr

    from flowgraph import finish, until

    path = write_sigmf(tmp_path / "slow", noise(100), sample_rate=0.01)
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(afterglow.recording_source(path, real_time=True), sink)
    graph.start()
    until(sink.data)
    time.sleep(0.3)
    graph.stop()
    finish(graph, 5)
    assert len(sink.data()) == 1


def test_the_demo_repeats_without_a_gap():
    from gnuradio import afterglow, blocks, gr

    graph, analyzer = gr.top_block(), afterglow.analyzer(4e6, center_freq=868e6, outputs=())
    graph.connect(afterglow.recording_source("demo:", repeat=True), blocks.head(8, 2**24), analyzer)
    graph.run()
    assert analyzer.gaps == 0 and analyzer.snapshot().spectra == 2**15 - 1


def test_the_demo_is_the_scene_with_its_tuning():
    from gnuradio import afterglow

    source = afterglow.recording_source("demo:", start=2**15 / 4e6, duration=2**15 / 4e6)
    assert (source.samp_rate, source.center_freq) == (4e6, 868e6)
    assert np.array_equal(played(source)[1], scene.slot(1))


def test_a_sink_of_another_type_says_so(tmp_path, capfd):
    from gnuradio import afterglow, blocks, gr

    path, graph = write_sigmf(tmp_path / "r", np.zeros(10_000, "u1"), "cu8"), gr.top_block()
    analyzer = afterglow.analyzer(1e6, input_type="sc8", outputs=())
    graph.connect(afterglow.recording_source(path), blocks.head(2, 4000), analyzer)
    graph.run()
    assert "input_type is sc8, but the source sends cu8" in "".join(capfd.readouterr())


@pytest.mark.parametrize("typed", [0, 868.1e6])
def test_the_axis_follows_a_translating_filter_that_retunes(typed):
    from gnuradio import afterglow, filter, gr

    from flowgraph import until

    graph, shifter = gr.top_block(), filter.freq_xlating_fir_filter_ccf(8, [0.1] * 10, 1e5, 4e6)
    analyzer = afterglow.analyzer(5e5, center_freq=typed, outputs=())
    graph.connect(
        afterglow.recording_source("demo:", repeat=True, real_time=True), shifter, analyzer
    )
    graph.start()
    try:
        until(
            lambda: analyzer.snapshot().spectra > 100 and analyzer.settings.center_freq == 868.1e6
        )
        shifter.set_center_freq(-7e5)
        until(lambda: analyzer.settings.center_freq == 867.3e6)
    finally:
        graph.stop()
        graph.wait()


def test_what_cannot_be_played_is_refused_by_name(tmp_path):
    from gnuradio import afterglow

    noise(100).tofile(path := tmp_path / "bare.cf32")
    with pytest.raises(gr_afterglow.InputError, match="real_time needs its rate"):
        afterglow.recording_source(path, real_time=True)
    with pytest.raises(gr_afterglow.SettingsError, match="samp_rate cannot be given for the demo"):
        afterglow.recording_source("demo:", samp_rate=1e6)
    with pytest.raises(gr_afterglow.InputError, match="`format`"):
        afterglow.recording_source(path.rename(tmp_path / "bare.bin"))
    with pytest.raises(gr_afterglow.InputError, match="no file"):
        afterglow.recording_source("")

"""The Qt sink beside gr-fosphor's and GNU Radio's own, each at 1280 x 720 on the same signal.

Run it on a screen, or under `xvfb-run -s "-screen 0 1400x900x24"`. With `--pictures DIR` it only
saves screenshots of the first two, at their defaults, on a scene of fast signals and on any
`--recording`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PyQt5 import QtCore, QtWidgets, sip

from gnuradio import afterglow, analog, blocks, fft, gr, qtgui  # isort: skip
from gr_afterglow import open_recording
from gr_afterglow.sources import scene

STOCK = "frequency+waterfall"


def wait(seconds):
    loop = QtCore.QEventLoop()
    QtCore.QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec_()


def widget_of(sink):
    return sip.wrapinstance(sink.qwidget(), QtWidgets.QWidget)


def open_sinks(name, rate, centre=scene.CENTER_FREQ, **settings):
    if name == STOCK:
        arguments = 1024, fft.window.WIN_BLACKMAN_hARRIS, centre, rate, "", 1
        sinks = [qtgui.freq_sink_c(*arguments), qtgui.waterfall_sink_c(*arguments)]
        widget = QtWidgets.QWidget()
        layout = QtWidgets.QVBoxLayout(widget)
        for sink in sinks:
            sink.set_update_time(1 / 30)
            layout.addWidget(widget_of(sink))
    elif name == "gr-fosphor":
        from gnuradio import fosphor

        sinks = [fosphor.qt_sink_c()]
        sinks[0].set_frequency_range(centre, rate)
        widget = sip.wrapinstance(sinks[0].pyqwidget(), QtWidgets.QWidget)
    else:
        sinks = [afterglow.qt_sink(rate, center_freq=centre, **settings)]
        widget = sinks[0].widget
    widget.resize(1280, 720)
    widget.show()
    wait(0.3)
    return sinks, widget


def play(path, sinks, rate=None):
    graph, source = gr.top_block(), blocks.file_source(8, path, True)
    last = source
    if rate:
        last = blocks.throttle(8, rate)
        graph.connect(source, last)
    for sink in sinks:
        graph.connect(last, sink)
    graph.start()
    return graph, source


def measured(name, path, rate, is_throttled, **settings):
    sinks, widget = open_sinks(name, rate, **settings)
    graph, source = play(path, sinks, rate if is_throttled else None)
    wait(16 if is_throttled else 6)  # Until the memory for replay has filled.
    marks = []
    for seconds in (10, 0):
        drawings = getattr(widget, "drawings", 0)
        marks.append((time.monotonic(), source.nitems_written(0), drawings, time.process_time()))
        wait(seconds)
    seconds, samples, drawings, busy = np.diff(marks, axis=0)[0]
    graph.stop()
    graph.wait()
    return {
        "MS/s": round(samples / seconds / 1e6, 1),
        "fps": round(drawings / seconds, 1) or None,
        "cores": round(busy / seconds, 2),
    }


def throughput(name, path):
    """gr-fosphor has no overlap, so neither has ours here."""
    return measured(name, path, 100e6, False, overlap=0)


def load(name, path):
    """At a small radio's rate, and at the defaults."""
    return measured(name, path, 2.4e6, True)


def latency():
    """From switching a tone on at 48 kS/s, to the paint that shows it."""
    graph, tone = gr.top_block(), analog.sig_source_c(48e3, analog.GR_COS_WAVE, 6e3, 1)
    (sink,), widget = open_sinks("afterglow", 48e3)
    throttle, switch = blocks.throttle(8, 48e3), blocks.multiply_const_cc(0)
    throttle.set_max_noutput_items(256)
    graph.connect(tone, throttle, switch, sink)
    graph.start()
    delays = []
    for _ in range(15):
        switch.set_k(0)
        wait(0.3)
        sink.reset()
        wait(0.3)
        switch.set_k(1)
        began = time.monotonic()
        while widget.plots.glance.traces.live_db.max() < -30:
            wait(0.002)
        widget.plots.viewport().repaint()
        delays.append(1000 * (time.monotonic() - began))
    graph.stop()
    graph.wait()
    return {"median ms": round(np.median(delays)), "worst ms": round(max(delays))}


def picture(name, path, rate, centre, out):
    sinks, widget = open_sinks(name, float(rate), float(centre))
    graph, _ = play(path, sinks, float(rate))
    wait(10)
    widget.screen().grabWindow(widget.winId()).save(out)
    graph.stop()
    graph.wait()
    return {"saved": out}


def fast_scene(seconds=3, rate=10**6):
    """QPSK, 60 ms on and 40 ms off; a 40 Hz sweep; 8 ms hops of FSK; and one burst of 600 us."""
    random, t = np.random.default_rng(1), np.arange(seconds * rate) / rate

    def carrier(hz):
        return np.exp(2j * np.pi * np.cumsum(np.broadcast_to(hz, t.shape)) / rate)

    def gate(is_on):
        return np.convolve(is_on, np.hanning(400) / 200, "same")

    symbols = np.zeros(len(t), complex)
    symbols[::8] = 1j ** random.integers(4, size=len(t) // 8)
    pulse = np.sinc(np.arange(-48, 49) / 8) * np.hanning(97)
    qpsk = 0.05 * np.convolve(symbols, pulse, "same") * gate(t % 0.1 < 0.06) * carrier(-3e5)
    sweep = 0.05 * carrier(-8e4 + 5e4 * np.sin(2 * np.pi * 40 * t))
    slots = random.integers(-8, 5, len(t) // 8000).repeat(8000)
    keying = 1e4 * random.choice([-1, 1], len(t) // 1000).repeat(1000)
    hops = (
        0.1
        * gate((slots >= 0) & (abs(t % 0.008 - 0.004) < 0.0037))
        * carrier(8e4 + 6e4 * slots + gate(keying))
    )
    burst = 0.3 * gate(abs(t - 0.5) < 3e-4) * carrier(4.3e5)
    noise = 1e-3 * (random.normal(size=len(t)) + 1j * random.normal(size=len(t)))
    return (qpsk + sweep + hops + burst + noise).astype(np.complex64)


def picture_jobs(options, folder):
    path = f"{folder}/fast.cf32"
    fast_scene().tofile(path)
    inputs = {"fast": (path, "1e6", "433.92e6")}
    if options.recording:
        with open_recording(options.recording) as recording:
            path = f"{folder}/recording.cf32"
            recording.read_complex().tofile(path)
            inputs["recording"] = path, str(recording.samp_rate), str(recording.center_freq)
    return [
        ("picture", name, *given, f"{options.pictures}/{title}-{name}.png")
        for title, given in inputs.items()
        for name in ("gr-fosphor", "afterglow")
    ]


def speed_jobs(folder):
    path = str(Path(folder) / "scene.cf32")
    with scene.open_scene() as recording:
        recording.read(0, recording.samples).tofile(path)
    return [
        *(("throughput", name, path) for name in ("gr-fosphor", "afterglow")),
        *(("load", name, path) for name in (STOCK, "afterglow")),
        ("latency",),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", metavar="DIR")
    parser.add_argument("--recording", metavar="FILE")
    parser.add_argument("--one", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        app = QtWidgets.QApplication([])  # noqa: F841
        print(json.dumps(globals()[options.one[0]](*options.one[1:])), flush=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        # A process each, so that neither sink's threads are left to slow the other.
        for job in picture_jobs(options, folder) if options.pictures else speed_jobs(folder):
            run = subprocess.run(
                [sys.executable, __file__, "--one", *job],
                capture_output=True,
                text=True,
                timeout=120,
            )
            result = [line for line in run.stdout.splitlines() if line.startswith("{")]
            print(*job[:2], *(result or ["failed:", run.stderr[-600:]]))


if __name__ == "__main__":
    main()

"""The Qt sink beside gr-fosphor's, each at 1280 x 720 on the same signal.

Run it on a screen, or under `xvfb-run -s "-screen 0 1400x900x24"`. With `--pictures DIR` it also
saves a screenshot of each playing the demo scene.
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

from gnuradio import afterglow, analog, blocks, gr  # isort: skip
from gr_afterglow.sources import scene


def wait(seconds):
    loop = QtCore.QEventLoop()
    QtCore.QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec_()


def open_sink(name, rate, **settings):
    if name == "gr-fosphor":
        from gnuradio import qtgui, fosphor  # noqa: F401, I001 (its binding needs qtgui loaded)

        sink = fosphor.qt_sink_c()
        sink.set_frequency_range(scene.CENTER_FREQ, rate)
    else:
        sink = afterglow.qt_sink(rate, center_freq=scene.CENTER_FREQ, **settings)
    widget = sip.wrapinstance(sink.pyqwidget(), QtWidgets.QWidget)
    widget.resize(1280, 720)
    widget.show()
    wait(0.3)
    return sink, widget


def throughput(name, path):
    """gr-fosphor has no overlap, so neither has ours here."""
    graph, source = gr.top_block(), blocks.file_source(8, path, True)
    sink, widget = open_sink(name, 100e6, overlap=0)
    graph.connect(source, sink)
    graph.start()
    wait(6)
    marks = []
    for _ in range(2):
        marks.append((time.monotonic(), source.nitems_written(0), getattr(widget, "drawings", 0)))
        wait(5)
    seconds, samples, drawings = np.diff(marks, axis=0)[0]
    graph.stop()
    graph.wait()
    return {"MS/s": round(samples / seconds / 1e6, 1), "fps": round(drawings / seconds, 1) or None}


def latency():
    """From switching a tone on at 48 kS/s, to the paint that shows it."""
    graph, tone = gr.top_block(), analog.sig_source_c(48e3, analog.GR_COS_WAVE, 6e3, 1)
    sink, widget = open_sink("afterglow", 48e3)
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


def picture(name, path, folder):
    graph = gr.top_block()
    sink, widget = open_sink(name, scene.SAMP_RATE)
    graph.connect(blocks.file_source(8, path, True), blocks.throttle(8, scene.SAMP_RATE), sink)
    graph.start()
    wait(12)
    widget.screen().grabWindow(widget.winId()).save(f"{folder}/{name}.png")
    graph.stop()
    graph.wait()
    return {"saved": f"{folder}/{name}.png"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", metavar="DIR")
    parser.add_argument("--one", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        app = QtWidgets.QApplication([])  # noqa: F841
        print(json.dumps(globals()[options.one[0]](*options.one[1:])), flush=True)
        return
    with tempfile.TemporaryDirectory() as folder, scene.open_scene() as recording:
        path = str(Path(folder) / "scene.cf32")
        recording.read(0, recording.samples).tofile(path)
        jobs = [("throughput", name, path) for name in ("gr-fosphor", "afterglow")] + [("latency",)]
        if options.pictures:
            jobs += [("picture", n, path, options.pictures) for n in ("gr-fosphor", "afterglow")]
        # A process each, so that neither sink's threads are left to slow the other.
        for job in jobs:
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

"""The real window under Xvfb, with real keys and a real mouse, and its pixels."""

import subprocess
import time

import numpy as np

from support import noise, tone


class Screen:
    """Positions are worked out from the plots' corners alone."""

    def __init__(self, app, widget):
        self.app, self.widget, self.plots, self.lines = app, widget, widget.plots, widget.lines

    def focus(self):
        self.wait(0.1)
        self.do("windowfocus", int(self.widget.winId()), "mousemove", 1390, 890)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.app.processEvents()
            time.sleep(0.003)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.lines.alarm.text()
            self.wait(0.01)

    def do(self, *actions):
        with subprocess.Popen(["xdotool", *map(str, actions)]) as tool:
            self.until(lambda: tool.poll() is not None)
        self.wait(0.15)

    def box(self, view):
        area = view.mapRectToScene(view.rect())
        corner = self.plots.mapToGlobal(self.plots.mapFromScene(area.topLeft()))
        return corner.x(), corner.y(), round(area.width()), round(area.height())

    def at(self, across, down, view=None):
        left, top, width, height = self.box(view or self.plots.main.spectrum)
        return round(left + across * width), round(top + down * height)

    def drag(self, start, end, button=1):
        steps = np.linspace(start, end, 6).round().astype(int)
        moves = [part for x, y in steps[1:] for part in ("mousemove", x, y, "sleep", 0.03)]
        self.do(
            "mousemove", *steps[0], "sleep", 0.05, "mousedown", button, *moves, "mouseup", button
        )

    def press(self, button):
        centre = button.mapToGlobal(button.rect().center())
        self.do("mousemove", centre.x(), centre.y(), "click", 1)

    def type(self, field, text):
        self.press(field.entry)
        self.do("type", "--", text + "\r")

    def settle(self):
        """Until a picture that stands still is drawn in full."""
        self.wait(0.5)
        self.until(lambda: not self.widget.is_busy)
        self.wait(0.25)

    def pixels(self, view):
        """From the X server, so it is what a person would see. Red, green and blue."""
        image = self.widget.screen().grabWindow(0, *self.box(view)).toImage()
        raw = np.frombuffer(image.bits().asstring(image.byteCount()), np.uint8)
        return raw.reshape(image.height(), -1, 4)[:, :, 2::-1].astype(int)

    def brightness(self, view):
        return self.pixels(view).sum(axis=2)

    def runs(self, across):
        """The top and bottom of each bright run down the waterfall, as shares of its height."""
        picture = self.brightness(self.plots.main.waterfall)
        column = round(across * picture.shape[1])
        bright = picture[:, column - 2 : column + 3].max(axis=1) > 330
        edges = np.flatnonzero(np.diff(bright, prepend=False, append=False))
        return edges.reshape(-1, 2) / len(picture)

    def marks(self, across):
        return self.runs(across).mean(axis=1)

    def notes(self):
        return " | ".join(text for _, text, _ in self.plots.main.notes.boxes)


class Window(Screen):
    """A sink in a flowgraph. `live` is True, "unthrottled", or the rate of a throttle."""

    def __init__(self, app, samples, tags=(), live=False, size=(1280, 720), sink=None, **settings):
        from gnuradio import afterglow, blocks, gr

        from flowgraph import source_of

        self.graph, self.messages = gr.top_block(), blocks.message_debug()
        self.sink = sink or afterglow.qt_sink(**{"samp_rate": 1e5, "center_freq": 1e8, **settings})
        super().__init__(app, self.sink.widget)
        rate = self.sink.settings.samp_rate if live is True else live
        throttle = [blocks.throttle(8, rate)] if isinstance(rate, float) else []
        self.source = source_of(samples, tags, bool(live))
        self.graph.connect(self.source, *throttle, self.sink)
        self.graph.msg_connect(self.sink, "freq", self.messages, "store")
        self.widget.setGeometry(0, 0, *size)
        self.widget.show()
        self.wait(0.1)
        self.graph.start()
        if not live:
            self.graph.wait()
            self.until(lambda: self.sink._hub.settled)
        self.until(lambda: self.plots.glance and self.plots.glance.traces.spectra)
        self.focus()
        if not live:
            self.settle()

    def close(self):
        self.graph.stop()
        self.graph.wait()
        self.widget.close()
        assert self.sink.error is None


def two_tones(count=102400):
    return noise(count, -70) + tone(count, 0.25, -30) + tone(count, -0.125, -50)


def pulses(count, starts, length):
    samples = noise(count, -70)
    for start in starts:
        samples[start : start + length] += tone(length, 0.25, -10)
    return samples

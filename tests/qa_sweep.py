"""The sweep block, with sources that are steered as UHD's and Soapy's are."""

import time

import numpy as np
import pmt
from gnuradio import afterglow, blocks, gr, gr_unittest

from radios import FM_BAND, Receiver, check_band


class Source(gr.sync_block):
    """It runs as fast as it is read. `tags` is "asked", "arrived", "always", "once" or None."""

    def __init__(self, radio, tags=None, limits=(0, np.inf), overflows_every=0):
        super().__init__("source", None, [np.complex64])
        self.radio, self.tags, self.limits, self.commands = radio, tags, limits, []
        self._due, self._overflows_every, self._calls = [(0, radio.center)], overflows_every, 0
        self.message_port_register_in(pmt.intern("cmd"))
        self.set_msg_handler(pmt.intern("cmd"), self.on_command)

    def on_command(self, message):
        self.commands.append(command := pmt.to_python(message))
        asked = command["freq"] if isinstance(command, dict) else command[1]
        self.radio.tune(hz := float(np.clip(asked, *self.limits)))
        if self.tags == "once":  # And after an overflow.
            return
        delay = round(self.radio.stale * self.radio.rate) * (self.tags == "arrived")
        self._due.append((self.nitems_written(0) + delay, hz))

    def work(self, input_items, output_items):
        count, first = min(len(output_items[0]), 20_000), self.nitems_written(0)
        self._calls += 1
        if self.tags == "always" and self.radio.tuned_to and not self._due:
            count = min(count, 4000)
            self._due.append((first, self.radio.tuned_to[-1]))
        if self._overflows_every and not self._calls % self._overflows_every and not self._due:
            self.radio.read(777)
            self._due.append((first, [self.radio.center, *self.radio.tuned_to][-1]))
        output_items[0][:count] = self.radio.read(count)
        while self._due and self._due[0][0] < first + count:
            at, hz = self._due.pop(0)
            for key, value in (("rx_freq", hz), ("rx_rate", self.radio.rate)) if self.tags else ():
                self.add_item_tag(0, at, pmt.intern(key), pmt.from_double(value))
        return count


def swept(source, samp_rate=2.4e6, high=108e6, **keywords):
    graph, sweep = (
        gr.top_block(),
        afterglow.sweep(samp_rate, 88e6, high, **{"count": 1, **keywords}),
    )
    graph.connect(source, sweep)
    if "tune" not in keywords:
        graph.msg_connect(sweep, "cmd", source, "cmd")
    stores = {port: blocks.message_debug() for port in ("spectrum", "event", "signal")}
    for port, store in stores.items():
        graph.msg_connect(sweep, port, store, "store")
    graph.run()
    afterglow.raise_if_failed(graph)
    messages = {
        port: [pmt.to_python(store.get_message(n)) for n in range(store.num_messages())]
        for port, store in stores.items()
    }
    return sweep, messages


def check(sweep, air=FM_BAND):
    snapshot = sweep.snapshot()
    check_band(snapshot.freq_hz, snapshot.mean_db, air)


class qa_sweep(gr_unittest.TestCase):
    def test_by_time_at_the_defaults(self):
        source = Source(Receiver(stale=0.15))
        sweep, messages = swept(source, mask_db=-25, detect=True)
        check(sweep)
        self.assertEqual(source.commands, [{"freq": hz} for hz in sweep.tunings])
        (spectrum,) = messages["spectrum"]
        bins = np.arange(len(spectrum["mean_db"]))
        check_band(spectrum["freq_low"] + bins * spectrum["bin_hz"], spectrum["mean_db"])
        self.assertLess(abs(spectrum["time"] - time.time()), 600)
        self.assertEqual((len(messages["event"]), len(messages["signal"])), (2, len(FM_BAND)))

    def test_from_a_tag_that_comes_too_early(self):
        source = Source(Receiver(stale=0.02), "asked", overflows_every=9)
        sweep, _ = swept(source, settle=0.021, count=2, command="pair")
        check(sweep)
        self.assertEqual(source.commands[0], ("freq", sweep.tunings[0]))
        self.assertGreater(sweep.gaps, 0)
        self.assertLess(np.sort(sweep.snapshot().max_db)[-100], -47)  # No window spans a gap.

    def test_by_the_tags_alone_of_a_usrp(self):
        source = type("usrp_source", (Source,), {})(Receiver(stale=0.5), "arrived")
        sweep, _ = swept(source, high=96e6, channel=1)
        check(sweep, {hz: db for hz, db in FM_BAND.items() if hz < 96e6})
        self.assertEqual(source.commands[0], {"freq": sweep.tunings[0], "chan": 1})

    def test_a_backlog_in_the_driver_is_waited_out(self):
        class Late(Source):
            """Its first 4 s were made before the flowgraph started. The rest come in real time."""

            def on_command(self, message):
                self.radio.stale = max(4 - self.radio.count / 2.4e6, 0)
                super().on_command(message)

            def work(self, input_items, output_items):
                is_late = self.radio.count < 4 * 2.4e6
                time.sleep(min(len(output_items[0]), 20_000) / 2.4e6 / (4 if is_late else 1))
                return super().work(input_items, output_items)

        check(swept(Late(Receiver({88.3e6: -30})), high=89e6, settle=0.1)[0], {88.3e6: -30})

    def test_a_callback(self):
        source = Source(Receiver())
        check(swept(source, settle=0.02, tune=source.radio.tune)[0])

    def test_the_sources_own_rate_and_limit(self):
        source = Source(Receiver(rate=2e6), "asked", limits=(0, 92.2e6))
        sweep, _ = swept(source, high=93e6, settle=0.01)
        snapshot = sweep.snapshot()
        self.assertEqual((sweep.settings.samp_rate, sweep.missed_tunings), (2e6, 1))
        self.assertAlmostEqual(snapshot.freq_hz[snapshot.max_db.argmax()], 88.717e6, delta=2e3)

    def test_a_source_that_cannot_reach_the_first_tunings(self):
        sweep, _ = swept(
            Source(Receiver({90.9e6: -20}), "asked", (90.5e6, 2e8)), high=92e6, settle=0.01
        )
        self.assertEqual(sweep.missed_tunings, 2)
        snapshot = sweep.snapshot()
        self.assertLess(abs(snapshot.freq_hz[snapshot.max_db > -40] - 90.9e6).max(), 15e3)

    def test_sources_that_tag_every_packet_or_only_their_start(self):
        for tags in ("always", "once"):
            sweep, _ = swept(Source(Receiver(), tags), high=93e6, settle=0.02)
            check(sweep, {hz: db for hz, db in FM_BAND.items() if hz < 93e6})
            self.assertEqual((sweep.missed_tunings, sweep.gaps), (0, 0))

    def test_a_source_whose_first_tag_is_a_refusal(self):
        source = Source(Receiver({90.9e6: -20}), "asked", (90.5e6, 2e8))
        source._due.clear()
        self.assertEqual(swept(source, high=92e6, settle=0.01)[0].missed_tunings, 2)

    def test_overflows_that_pass_for_tags_of_the_first_retunes(self):
        class Asked(Source):
            def on_command(self, message):
                self.tags = "asked" if len(self.commands) < 7 else "once"
                super().on_command(message)

            def get_frequency(self, channel):
                return self.radio.tuned_to[-1]

        sweep, _ = swept(Asked(Receiver(), "asked"), settle=0.02)
        check(sweep)

    def test_a_source_that_tags_only_its_overflows(self):
        sweep, _ = swept(Source(Receiver(), "once", overflows_every=400), settle=0.02, count=2)
        check(sweep)
        self.assertEqual(sweep.missed_tunings, 0)

    def test_setters_and_a_second_run(self):
        source, graph = Source(Receiver(), "asked"), gr.top_block()
        sweep = afterglow.sweep(2.4e6, 88e6, 90e6, settle=0.005, count=1)
        graph.connect(source, sweep)
        graph.msg_connect(sweep, "cmd", source, "cmd")
        graph.run()
        self.assertFalse(sweep.set_freq_low(97e6))  # It waits for the other end.
        self.assertTrue(sweep.set_freq_high(99e6))
        graph.run()
        self.assertEqual(sweep.sweeps, 2)
        check(sweep, {98e6: -35})

    def test_nothing_to_steer_with(self):
        graph, sweep = gr.top_block(), afterglow.sweep(2.4e6, 88e6, 90e6)
        graph.connect(blocks.null_source(8), sweep)
        graph.run()
        self.assertIn("connect cmd, or give tune", str(sweep.error))


if __name__ == "__main__":
    gr_unittest.run(qa_sweep)

"""Blocks that fail, restart, are changed from other threads, or are forgotten by their user."""

import gc
import itertools
import threading
import time
import weakref
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pyopencl as cl
from gnuradio import afterglow, blocks, gr, gr_unittest

from flowgraph import Run, finish, main, source_of, until, wrapped
from gr_afterglow import DeviceError
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.opencl.ops import inlet, launch, outlet, pinning
from support import noise, packed, plain_spectra, tone


def own_memory():
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status.get("RssAnon", status["VmRSS"]).split()[0])


class qa_lifetime(gr_unittest.TestCase):
    def test_a_block_lives_as_long_as_its_graph_and_no_longer(self):
        graph, sink = gr.top_block(), blocks.vector_sink_f(1024)
        block = afterglow.analyzer(1e6, outputs=("max",), spectra_per_frame=1)
        alive = weakref.ref(block)
        graph.connect(source_of(noise(10240)), block, sink)
        del block
        gc.collect()
        graph.run()
        self.assertEqual(len(sink.data()), 19 * 1024)
        del graph
        gc.collect()
        self.assertIsNone(alive())

    def test_a_block_inside_a_forgotten_hierarchical_block(self):
        graph, sink = gr.top_block(), blocks.vector_sink_f(1024)
        graph.connect(
            source_of(noise(10240)),
            wrapped(afterglow.analyzer(1e6, outputs=("max",), spectra_per_frame=1)),
            sink,
        )
        gc.collect()
        graph.run()
        self.assertEqual(len(sink.data()), 19 * 1024)

    def test_device_faults_end_the_graph_and_are_logged_once(self):
        faults = [
            (cl.Event, "wait", cl.RuntimeError("DEVICE_NOT_AVAILABLE")),
            (cl, "Buffer", cl.MemoryError("MEM_OBJECT_ALLOCATION_FAILURE")),
            (launch.Kernel, "__call__", cl.LogicError("OUT_OF_RESOURCES")),
        ]
        makers = [
            lambda: afterglow.analyzer(1e6, outputs=("max",)),
            lambda: afterglow.power_spectrum(1e6),
            lambda: afterglow.minmax(2, outputs=("min",)),
        ]
        # On a CPU device only the analyzer copies; the others compute in place.
        copying = (cl, "enqueue_copy", cl.RuntimeError("DEVICE_NOT_AVAILABLE")), makers[0]
        for (owner, name, error), make in (*itertools.product(faults, makers), copying):
            graph, block = gr.top_block(), make()
            block._log = mock.Mock()
            sink = blocks.null_sink(block.output_signature().sizeof_stream_item(0))
            graph.connect(blocks.null_source(8), block, sink)
            with mock.patch.object(owner, name, side_effect=error):
                graph.start()
                finish(graph)
            self.assertIsInstance(block.error, DeviceError)
            self.assertIn(str(error), str(block.error))
            self.assertEqual(block._log.error.call_count, 1)
            if hasattr(block, "snapshot"):
                self.assertRaises(DeviceError, block.snapshot)
                self.assertRaises(DeviceError, block._engine.set_time, 1.7e9)

    def test_an_upload_that_fails_late_leaves_no_results(self):
        graph, block = gr.top_block(), afterglow.analyzer(1e6, outputs=())
        upload = mock.Mock(**{"wait.side_effect": cl.RuntimeError("DEVICE_NOT_AVAILABLE")})
        upload.command_execution_status = cl.command_execution_status.RUNNING
        graph.connect(blocks.null_source(8), block)
        with mock.patch.object(block._worker, "still_reading", return_value=upload):
            graph.start()
            finish(graph)
        self.assertIsInstance(block.error, DeviceError)
        self.assertRaises(DeviceError, block.snapshot)

    def test_200_restarts_under_a_busy_setter(self):
        graph, block = gr.top_block(), afterglow.analyzer(1e6, buffer_items=2**18)
        graph.connect(source_of(noise(8192), repeat=True), block, blocks.null_sink(4096))
        graph.connect((block, 1), blocks.null_sink(4096))
        done, memory = threading.Event(), []

        def fiddle():
            for turn in itertools.count():
                block.set_ref_level(-(turn % 9))
                block.set_window(("hann", "kaiser")[turn % 2])
                block.set_center_freq(turn)
                totals = block.snapshot()
                self.assertTrue((totals.counts.sum(axis=0) == totals.spectra).all())
                if done.wait(0.002):
                    return

        setter = threading.Thread(target=fiddle, daemon=True)
        setter.start()
        for _ in range(200):
            graph.start()
            time.sleep(0.004)
            graph.lock()
            graph.unlock()
            time.sleep(0.004)
            graph.stop()
            finish(graph)
            memory.append(own_memory())
        self.assertTrue(setter.is_alive())
        done.set()
        setter.join()
        self.assertIsNone(block.error)
        self.assertGreater(block._engine.samples, 0)
        self.assertLess(np.median(memory[150:]) - np.median(memory[50:100]), 20 * 2**20)

    def test_a_block_attached_while_locked(self):
        graph, source = gr.top_block(), source_of(noise(8192), repeat=True)
        graph.connect(source, blocks.null_sink(8))
        graph.start()
        block = afterglow.analyzer(1e6, outputs=())
        graph.lock()
        graph.connect(source, block)
        graph.unlock()
        until(lambda: block.snapshot().spectra > 2000)
        graph.stop()
        finish(graph)
        self.assertAlmostEqual(block.snapshot().mean_db.mean(), -47.2, delta=0.3)

    def test_blocks_in_hierarchical_blocks_are_freed(self):
        graph, block = gr.top_block(), afterglow.analyzer(1e6, outputs=("max",))
        alive = weakref.ref(block)
        graph.connect(source_of(noise(10240)), wrapped(wrapped(block)), blocks.null_sink(4096))
        graph.run()
        del graph, block
        gc.collect()
        self.assertIsNone(alive())

    def test_a_second_run_gives_none_of_the_firsts_results(self):
        for make in (
            lambda: afterglow.analyzer(1e6, outputs=("max",), spectra_per_frame=1),
            lambda: afterglow.power_spectrum(1e6),
        ):
            graph, source = gr.top_block(), blocks.vector_source_c(tone(8192, 0.125), True)
            head, sink = blocks.head(4096, 3), blocks.vector_sink_f(1024)
            graph.connect(source, make(), head, sink)
            for cycles in (0.125, 0.25, -0.25):
                source.set_data(tone(8192, cycles))
                head.reset()
                sink.reset()
                graph.run()
                peaks = np.reshape(sink.data(), (-1, 1024)).argmax(axis=1)
                self.assertEqual(peaks.tolist(), [512 + 1024 * cycles] * 3)

    def test_a_script_learns_of_a_failure_inside_a_hierarchical_block(self):
        graph, block = gr.top_block(), afterglow.analyzer(1e6, outputs=("max",))
        graph.connect(source_of(noise(10240)), wrapped(block), blocks.null_sink(4096))
        afterglow.raise_if_failed(graph)
        with mock.patch.object(launch.Kernel, "__call__", side_effect=cl.LogicError("LOST")):
            graph.run()
        self.assertRaisesRegex(DeviceError, "LOST", afterglow.raise_if_failed, graph)

    @contextmanager
    def as_on_a_card(self):
        """A CPU device is made to take the way that a GPU takes."""
        device = matching_devices()[0]
        if device.type != "cpu":
            if not pinning.pins_in_place(device):
                self.skipTest("this driver does not pin memory in place")
            yield
            return
        with (
            mock.patch.multiple(device, type="gpu", unified_memory=False),
            mock.patch.object(pinning, "_passes_trial", return_value=True),
        ):
            yield

    def test_both_rings_are_pinned_and_let_go(self):
        samples, seen = packed(noise(600_000), "sc16"), []

        def is_pinned(device, values):
            seen.append(pinning.is_pinned(device, values))
            return seen[-1]

        with (
            self.as_on_a_card(),
            mock.patch.object(inlet, "is_pinned", is_pinned),
            mock.patch.object(outlet, "is_pinned", is_pinned),
        ):
            unpack, spectra = afterglow.unpack("sc16"), afterglow.power_spectrum(1e8)
            histogram = afterglow.histogram(1024, 1, outputs=("max",))
            spectra._worker.share = lambda *_: 70_001  # Enough not to be gathered first.
            uploads, still_reading = [], spectra._worker.still_reading
            spectra._worker.still_reading = lambda: (uploads.append(still_reading()), uploads[-1])[
                1
            ]
            seen.clear()
            found = Run(source_of(samples), unpack, spectra, histogram).port(width=1024)
        wanted = plain_spectra((samples / 32768).view(complex)[:, 0])
        self.assertLess(np.quantile(abs(found - wanted), 0.9999), 0.02)
        self.assertGreater(np.mean(seen), 0.6)  # Seams are copies, and so are staged.
        self.assertTrue(any(event is not None for event in uploads))
        self.assertEqual(pinning._pins, {})


if __name__ == "__main__":
    main(qa_lifetime)

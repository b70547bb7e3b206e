"""The buffers that the blocks ask for, as GNU Radio then allocates them."""

import tempfile
import types
import weakref
from unittest import mock

import numpy as np
from gnuradio import afterglow, blocks, filter, gr, gr_unittest
from gnuradio.afterglow._ring import ring_items

from flowgraph import finish, main, until, wrapped
from support import noise, write_sigmf


def allocated(graph, block):
    """The items in the block's input buffer, and in each of its output buffers."""
    sizes, work = [], block._work

    def measuring(inputs, outputs):
        if not sizes:
            sizes.extend([ring_items(port) for port in (*inputs, *outputs)])
        return work(inputs, outputs)

    with mock.patch.object(block, "_work", measuring):
        graph.start()
        until(lambda: sizes)
        graph.stop()
        finish(graph)
    afterglow.raise_if_failed(graph)
    return sizes


class qa_buffers(gr_unittest.TestCase):
    def assert_about(self, items, wanted):
        self.assertTrue(wanted <= items <= wanted + 1024, f"{items} is not about {wanted}")

    def test_a_fifth_of_a_second_beside_a_paced_branch(self):
        for rate in (48e3, 2.4e6):
            for dress in (lambda block: block, wrapped):
                graph, source = gr.top_block(), blocks.null_source(8)
                graph.connect(source, blocks.throttle(8, rate), blocks.null_sink(8))
                block = afterglow.analyzer(rate, outputs=())
                graph.connect(source, dress(block))
                self.assert_about(*allocated(graph, block), rate / 5)

    def test_a_throttle_behind_a_decimator_sets_the_pace(self):
        graph, source = gr.top_block(), blocks.null_source(8)
        slow = filter.fir_filter_ccf(10, [1.0])
        graph.connect(source, slow, blocks.throttle(8, 48e3), blocks.null_sink(8))
        block = afterglow.analyzer(1e8, outputs=())
        graph.connect(source, block)
        self.assert_about(*allocated(graph, block), 96_000)

    def test_a_users_limit_stands_through_restarts(self):
        graph, source = gr.top_block(), blocks.null_source(8)
        source.set_max_output_buffer(0, 4096)
        block = afterglow.analyzer(1e8, outputs=())
        graph.connect(source, block)
        self.assertEqual([allocated(graph, block) for _ in range(3)], [[4096]] * 3)

    def test_a_new_rate_counts_at_the_next_start(self):
        graph, source = gr.top_block(), blocks.null_source(8)
        block = afterglow.analyzer(5e6, outputs=())
        graph.connect(source, block)
        for rate in (5e6, 1e6, 4e6):
            block.set_samp_rate(rate)
            self.assert_about(*allocated(graph, block), rate / 5)

    def test_full_size_where_the_rate_is_high_or_the_source_is_ours(self):
        with tempfile.TemporaryDirectory() as folder:
            ours = afterglow.recording_source(write_sigmf(f"{folder}/r", noise(5000)))
            for source, rate in ((ours, 48e3), (blocks.null_source(8), 1e8)):
                graph = gr.top_block()
                block = afterglow.analyzer(rate, outputs=())
                graph.connect(source, block)
                self.assertGreaterEqual(*allocated(graph, block), 2**22)

    def test_a_block_that_was_disconnected_whole_is_forgotten(self):
        graph, source, throttle = gr.top_block(), blocks.null_source(8), blocks.throttle(8, 48e3)
        sink, block = blocks.null_sink(8), afterglow.analyzer(1e8, outputs=())
        graph.connect(source, throttle, sink)
        graph.connect(source, block)
        graph.disconnect(throttle)
        alive = weakref.ref(throttle)
        del throttle
        self.assertIsNone(alive())
        self.assertGreaterEqual(*allocated(graph, block), 2**22)

    def test_neighbours_may_have_any_attributes(self):
        class Odd(gr.sync_block):
            def __init__(self):
                super().__init__("odd", [np.complex64], None)
                self.name, self.relative_rate = "rx1", 1.0

            def work(self, input_items, output_items):
                return len(input_items[0])

        graph, source, block = (
            gr.top_block(),
            blocks.null_source(8),
            afterglow.analyzer(1e6, outputs=()),
        )
        graph.connect(source, Odd())
        graph.connect(types.SimpleNamespace(to_basic_block=source.to_basic_block), block)
        self.assert_about(*allocated(graph, block), 2e5)

    def test_both_sides_of_a_stage(self):
        for paced in (True, False):
            graph, source, unpack = gr.top_block(), blocks.null_source(4), afterglow.unpack("sc16")
            graph.connect(source, unpack, *[blocks.throttle(8, 1e5)] * paced, blocks.null_sink(8))
            for items in allocated(graph, unpack):
                if paced:
                    self.assert_about(items, 20_000)
                else:
                    self.assertGreaterEqual(items, 2**20)


if __name__ == "__main__":
    main(qa_buffers)

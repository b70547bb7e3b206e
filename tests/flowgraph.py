"""What the qa tests share: vector sources in, arrays out."""

import sys
import threading
import time

import numpy as np
import pmt
from gnuradio import blocks, gr, gr_unittest

from gr_afterglow.opencl.device import matching_devices


def tag(offset, key, value):
    made = gr.tag_t()
    made.offset, made.key = offset, pmt.intern(key)
    made.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return made


def source_of(items, tags=(), repeat=False):
    """One item for each element of the first axis, whatever its type."""
    raw = np.ascontiguousarray(items).view(np.uint8).ravel()
    return blocks.vector_source_b(raw.tolist(), repeat, items[:1].nbytes, list(tags))


def uhd_time(seconds):
    return pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(seconds % 1))


def wrapped(block):
    """A hierarchical block around one with a single input, and one output or none."""
    outer = gr.hier_block2("outer", block.input_signature(), block.output_signature())
    outer.connect(outer, block)
    if block.output_signature().max_streams():
        outer.connect(block, outer)
    return outer


def finish(graph, seconds=120):
    """Waits, and fails where `wait()` would hang."""
    waiter = threading.Thread(target=graph.wait, daemon=True)
    waiter.start()
    waiter.join(seconds)
    assert not waiter.is_alive(), "the flowgraph did not end"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.005)


class Run:
    """Runs a chain to its end, with a sink on each port of its last block."""

    def __init__(self, *chain, messages=None):
        graph, last = gr.top_block(), chain[-1]
        if len(chain) > 1:
            graph.connect(*chain)
        ports = last.output_signature()
        sizes = [ports.sizeof_stream_item(port) for port in range(ports.max_streams())]
        self.sinks = [blocks.vector_sink_b(size, 1) for size in sizes]
        for port, sink in enumerate(self.sinks):
            graph.connect((last, port), sink)
        store = blocks.message_debug()
        if messages:
            graph.msg_connect(last, messages, store, "store")
        graph.start()
        finish(graph)
        assert getattr(last, "error", None) is None, last.error
        self.messages = [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]

    def port(self, number=0, dtype=np.float32, width=None):
        values = np.array(self.sinks[number].data(), np.uint8).view(dtype)
        return values.reshape(-1, width) if width else values

    def tags(self, number=0):
        return [(t.offset, str(t.key), pmt.to_python(t.value)) for t in self.sinks[number].tags()]


def main(case):
    print(f"device: {matching_devices()[0].name}; GNU Radio {gr.version()}; numpy {np.__version__}")
    sys.stdout.flush()
    gr_unittest.run(case)

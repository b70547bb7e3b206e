#!/usr/bin/env python3
"""Sweeps the FM band once with a radio of gr-osmosdr's, lists its stations, and writes sweep.csv.

Usage: sweep_band.py DEVICE     such as rtl=0, or rtl_tcp=127.0.0.1:1234

That source has no command port, so the sweep steers it through a function.
"""

import sys

import osmosdr
import pmt
from gnuradio import afterglow, blocks, gr

RATE, GAIN_DB = 2.4e6, 20.7


def main(device):
    radio = osmosdr.source(device)
    radio.set_sample_rate(RATE)
    radio.set_gain_mode(False)
    radio.set_gain(GAIN_DB)
    sweep = afterglow.sweep(
        RATE, 88e6, 108e6, tune=radio.set_center_freq, count=1, csv="sweep.csv", detect=True
    )
    graph, found = gr.top_block(), blocks.message_debug()
    graph.connect(radio, sweep)
    graph.msg_connect(sweep, "signal", found, "store")
    print(f"{len(sweep.tunings)} tunings, in about {sweep.revisit_time:.0f} s")
    graph.run()
    afterglow.raise_if_failed(graph)
    for number in range(found.num_messages()):
        signal = pmt.to_python(found.get_message(number))
        print(f"{signal['center_freq'] / 1e6:8.3f} MHz {signal['power_db']:6.1f} dBFS")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

#!/usr/bin/env python3
# -*- coding: utf-8 -*-

#
# SPDX-License-Identifier: GPL-3.0
#
# GNU Radio Python Flow Graph
# Title: Strongest signals
# Description: Prints the strongest signals in each half second, and saves the mean spectra.
# GNU Radio version: 3.10.5.1

from gnuradio import afterglow
from gnuradio import analog
from gnuradio import blocks
from gnuradio import gr
from gnuradio.filter import firdes
from gnuradio.fft import window
import sys
import signal
from argparse import ArgumentParser
from gnuradio.eng_arg import eng_float, intx
from gnuradio import eng_notation




class analyzer_peaks(gr.top_block):

    def __init__(self):
        gr.top_block.__init__(self, "Strongest signals", catch_exceptions=True)

        ##################################################
        # Variables
        ##################################################
        self.samp_rate = samp_rate = 2e6

        ##################################################
        # Blocks
        ##################################################

        self.tone = analog.sig_source_c(samp_rate, analog.GR_COS_WAVE, 250e3, 0.1, 0, 0)
        self.print_messages = blocks.message_debug(True)
        self.peaks = afterglow.peaks(
            vlen=1024,
            max_peaks=10,
            within_db=30,
            floor_db=(-200),
            spacing=8,
            samp_rate=samp_rate,
            center_freq=100e6,
            window='blackman-harris',
            window_length=None,
            device='',
        )
        self.noise = analog.fastnoise_source_c(analog.GR_GAUSSIAN, 0.001, 0, 262144)
        self.means = blocks.file_sink(gr.sizeof_float*1024, 'mean_db.f32', False)
        self.means.set_unbuffered(False)
        self.head = blocks.head(gr.sizeof_gr_complex*1, int(samp_rate))
        self.analyzer = afterglow.analyzer(
            input_type='cf32',
            samp_rate=samp_rate,
            center_freq=100e6,
            fft_size=1024,
            window='blackman-harris',
            overlap=0.5,
            window_length=None,
            unit='dBFS',
            offset_db=0,
            outputs=('max', 'mean'),
            levels=128,
            ref_level=0,
            range_db=120,
            spectra_per_frame=1950,
            rise=0.1,
            decay=1.0,
            live_time=0.1,
            hold_decay=0,
            device='',
            qs=0,
            buffer_items=0,
        )
        self.add = blocks.add_vcc(1)


        ##################################################
        # Connections
        ##################################################
        self.msg_connect((self.peaks, 'peaks'), (self.print_messages, 'print'))
        self.connect((self.add, 0), (self.head, 0))
        self.connect((self.analyzer, 1), (self.means, 0))
        self.connect((self.analyzer, 0), (self.peaks, 0))
        self.connect((self.head, 0), (self.analyzer, 0))
        self.connect((self.noise, 0), (self.add, 1))
        self.connect((self.tone, 0), (self.add, 0))


    def get_samp_rate(self):
        return self.samp_rate

    def set_samp_rate(self, samp_rate):
        self.samp_rate = samp_rate
        self.tone.set_sampling_freq(self.samp_rate)
        self.head.set_length(int(self.samp_rate))
        self.analyzer.set_samp_rate(self.samp_rate)
        self.peaks.set_samp_rate(self.samp_rate)




def main(top_block_cls=analyzer_peaks, options=None):
    tb = top_block_cls()

    def sig_handler(sig=None, frame=None):
        tb.stop()
        tb.wait()

        sys.exit(0)

    signal.signal(signal.SIGINT, sig_handler)
    signal.signal(signal.SIGTERM, sig_handler)

    tb.start()

    tb.wait()


if __name__ == '__main__':
    main()

#!/usr/bin/env python3
# -*- coding: utf-8 -*-

#
# SPDX-License-Identifier: GPL-3.0
#
# GNU Radio Python Flow Graph
# Title: Watch a band
# Description: Learns the quiet band, then saves whatever rises above it as SigMF. Swap the source for a radio to leave it running.
# GNU Radio version: 3.10.5.1

from gnuradio import afterglow
from gnuradio import blocks
from gnuradio import gr
from gnuradio.filter import firdes
from gnuradio.fft import window
import sys
import signal
from argparse import ArgumentParser
from gnuradio.eng_arg import eng_float, intx
from gnuradio import eng_notation




class watch_band(gr.top_block):

    def __init__(self, recording='band.sigmf-meta', folder='captures'):
        gr.top_block.__init__(self, "Watch a band", catch_exceptions=True)

        ##################################################
        # Parameters
        ##################################################
        self.recording = recording
        self.folder = folder

        ##################################################
        # Variables
        ##################################################
        self.samp_rate = samp_rate = 2e6

        ##################################################
        # Blocks
        ##################################################

        self.trigger = afterglow.trigger(
            input_type='cf32',
            samp_rate=samp_rate,
            center_freq=0,
            fft_size=1024,
            window='blackman-harris',
            overlap=0.5,
            window_length=None,
            unit='dBFS',
            offset_db=0,
            mask_db=None,
            learn=0.2,
            margin_db=8,
            box=None,
            threshold=0.1,
            fire_on='enter',
            min_duration=0,
            max_duration=1.0,
            hysteresis_db=1,
            holdoff=0.05,
            repeat=True,
            capture_dir=folder,
            pre=0.005,
            post=0.005,
            disk_budget=(2**30),
            spectra_per_frame=None,
            device='',
            buffer_items=0,
        )
        self.source = afterglow.recording_source(
            path=recording,
            output_type='cf32',
            repeat=False,
            start=0,
            duration=None,
            format='',
            samp_rate=None,
            center_freq=None,
            channel=0,
            swap_iq=False,
        )
        self.print_messages = blocks.message_debug(True)


        ##################################################
        # Connections
        ##################################################
        self.msg_connect((self.trigger, 'event'), (self.print_messages, 'print'))
        self.connect((self.source, 0), (self.trigger, 0))


    def get_recording(self):
        return self.recording

    def set_recording(self, recording):
        self.recording = recording

    def get_folder(self):
        return self.folder

    def set_folder(self, folder):
        self.folder = folder

    def get_samp_rate(self):
        return self.samp_rate

    def set_samp_rate(self, samp_rate):
        self.samp_rate = samp_rate
        self.trigger.set_samp_rate(self.samp_rate)



def argument_parser():
    description = 'Learns the quiet band, then saves whatever rises above it as SigMF. Swap the source for a radio to leave it running.'
    parser = ArgumentParser(description=description)
    parser.add_argument(
        "--recording", dest="recording", type=str, default='band.sigmf-meta',
        help="Set The recording to watch [default=%(default)r]")
    parser.add_argument(
        "--folder", dest="folder", type=str, default='captures',
        help="Set Where captures go [default=%(default)r]")
    return parser


def main(top_block_cls=watch_band, options=None):
    if options is None:
        options = argument_parser().parse_args()
    tb = top_block_cls(recording=options.recording, folder=options.folder)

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

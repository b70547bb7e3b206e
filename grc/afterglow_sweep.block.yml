# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_sweep
label: Afterglow Sweep
category: '[Afterglow]'
flags: [python]
parameters:
- id: input_type
  label: Input Type
  dtype: enum
  options: ['''cf32''', '''sc16''', '''sc8''', '''cu8''']
  option_labels: [cf32, sc16, sc8, cu8]
  option_attributes:
    port: [complex, sc16, sc8, sc8]
  hide: part
  default: '''cf32'''
- {id: samp_rate, label: Sample Rate, dtype: real, default: samp_rate}
- id: fft_size
  label: FFT Size
  dtype: int
  options: ['64', '128', '256', '512', '1024', '2048', '4096', '8192', '16384', '32768', '65536']
  default: '1024'
- {id: settle, label: Settle (s), dtype: raw, hide: part, default: None}
- {id: freq_low, label: Lowest Frequency (Hz), dtype: real, default: 88e6}
- {id: freq_high, label: Highest Frequency (Hz), dtype: real, default: 108e6}
- {id: crop, label: Crop, dtype: real, hide: part, default: '0.4'}
- {id: dwell, label: Dwell (s), dtype: raw, hide: part, default: None}
- id: show
  label: Show Window
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  default: 'True'
- {id: title, label: Title, dtype: string, default: '', hide: part}
- {id: tune, label: Tune Function, dtype: raw, hide: part, default: None}
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}
- {id: count, label: Sweeps, dtype: raw, category: Outputs, hide: part, default: None}
- {id: csv, label: CSV File, dtype: file_save, default: '', category: Outputs, hide: part}
- id: csv_trace
  label: CSV Levels
  dtype: enum
  options: ['''mean''', '''max''']
  option_labels: [mean, max]
  category: Outputs
  hide: part
  default: '''mean'''
- id: window
  label: Window
  dtype: raw
  options: ['''blackman-harris''', '''hann''', '''hamming''', '''blackman''', '''rectangular''', '''flat-top''', '''kaiser''']
  option_labels: [blackman-harris, hann, hamming, blackman, rectangular, flat-top, kaiser]
  category: Spectrum
  hide: part
  default: '''flat-top'''
- {id: window_length, label: Window Length, dtype: raw, category: Spectrum, hide: part, default: None}
- id: overlap
  label: Overlap
  dtype: real
  options: ['0', '0.5', '0.75', '0.9']
  category: Spectrum
  hide: part
  default: '0.5'
- {id: kaiser_beta, label: Kaiser Beta, dtype: real, category: Spectrum, hide: '${ ''part'' if str(window) == ''kaiser'' else ''all'' }', default: '6.76'}
- {id: pfb_taps, label: Filter Bank Taps, dtype: int, category: Spectrum, hide: part, default: '1'}
- id: unit
  label: Unit
  dtype: enum
  options: ['''dBFS''', '''dBFS/Hz''', '''dBm''', '''dBm/Hz''', '''dB''']
  option_labels: [dBFS, dBFS/Hz, dBm, dBm/Hz, dB]
  category: Levels
  hide: part
  default: '''dBFS'''
- {id: offset_db, label: Calibration (dB), dtype: real, category: Levels, hide: part, default: '0'}
- {id: calibration, label: Calibration Table, dtype: raw, category: Levels, hide: part, default: None}
- {id: calibration_file, label: Calibration File, dtype: file_open, category: Levels, hide: part, default: ''}
- {id: ref_level, label: Reference Level (dB), dtype: real, category: Levels, hide: part, default: '0'}
- {id: range_db, label: Range (dB), dtype: real, category: Levels, hide: part, default: '140'}
- id: colormap
  label: Colour Map
  dtype: enum
  options: ['''afterglow''', '''magma''', '''inferno''', '''viridis''', '''plasma''', '''cividis''', '''gray''']
  option_labels: [afterglow, magma, inferno, viridis, plasma, cividis, gray]
  category: Display
  hide: part
  default: '''afterglow'''
- {id: waterfall_span, label: Waterfall Span (s), dtype: raw, category: Display, hide: part, default: None}
- {id: intensity, label: Intensity, dtype: real, category: Display, hide: part, default: '1'}
- id: controls
  label: Show Controls
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Display
  hide: part
  default: 'True'
- id: show_signals
  label: Show Signals
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Display
  hide: part
  default: 'False'
- {id: band_plan, label: Band Plan, dtype: file_open, default: '', category: Display, hide: part}
- id: own_window
  label: Own Window
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Display
  hide: part
  default: 'False'
- id: waterfall
  label: Waterfall Rows
  dtype: enum
  options: ['''max''', '''mean''']
  option_labels: [max, mean]
  category: Display
  hide: part
  default: '''max'''
- {id: levels, label: Levels, dtype: int, category: Display, hide: part, default: '256'}
- {id: rise, label: Rise (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: decay, label: Decay (s), dtype: real, category: Display, hide: part, default: '1'}
- {id: live_time, label: Live Average (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: hold_decay, label: Hold Decay (dB/s), dtype: real, category: Display, hide: part, default: '0'}
- {id: mask_db, label: Mask (dB), dtype: raw, category: Trigger, hide: part, default: None}
- {id: mask_file, label: Mask File, dtype: file_open, category: Trigger, hide: part, default: ''}
- {id: learn, label: Learn For (s), dtype: real, category: Trigger, hide: part, default: '0'}
- {id: margin_db, label: Margin (dB), dtype: real, category: Trigger, hide: part, default: '6'}
- {id: hysteresis_db, label: Hysteresis (dB), dtype: real, category: Trigger, hide: part, default: '1'}
- id: detect
  label: Find Signals
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Signals
  hide: part
  default: 'False'
- {id: snr_db, label: Least SNR (dB), dtype: real, category: Signals, hide: part, default: '-3'}
- {id: merge_time, label: Merge Time (s), dtype: real, category: Signals, hide: part, default: '0'}
- {id: merge_hz, label: Merge Distance (Hz), dtype: real, category: Signals, hide: part, default: '0'}
- {id: ignore, label: Ignored Bands, dtype: raw, category: Signals, hide: part, default: ()}
- id: command
  label: Command Form
  dtype: enum
  options: ['''dict''', '''pair''']
  option_labels: [dict, pair]
  category: Stream
  hide: part
  default: '''dict'''
- {id: channel, label: Channel, dtype: raw, category: Stream, hide: part, default: None}
- id: follow_tags
  label: Follow Tags
  dtype: enum
  options: ['''auto''', 'True', 'False']
  option_labels: [auto, 'True', 'False']
  category: Stream
  hide: part
  default: '''auto'''
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
- {id: buffer_items, label: Buffer Items, dtype: int, category: Advanced, hide: part, default: '0'}
inputs:
- {domain: stream, dtype: '${ input_type.port }'}
outputs:
- {domain: message, id: cmd, optional: true}
- {domain: message, id: spectrum, optional: true}
- {domain: message, id: event, optional: true}
- {domain: message, id: signal, optional: true}
asserts:
- ${ 1 <= levels <= 1024 }
- ${ -1000 <= ref_level <= 1000 }
- ${ 0.1 <= range_db <= 1000 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ live_time > 0 }
- ${ 0 <= hold_decay <= 1000000000 }
- ${ samp_rate > 0 }
- ${ fft_size in (64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576) }
- ${ window_length is None or 1 <= window_length <= 1048576 }
- ${ 0 <= overlap < 1 }
- ${ -1000 <= offset_db <= 1000 }
- ${ settle is None or 0 <= settle <= 1000000 }
- ${ 0 <= kaiser_beta <= 40 }
- ${ 1 <= pfb_taps <= 16 }
- ${ 0 <= crop <= 0.9 }
- ${ dwell is None or dwell > 0 }
- ${ 0 <= learn <= 1000000 }
- ${ -100 <= margin_db <= 200 }
- ${ 0 <= hysteresis_db <= 100 }
- ${ -10 <= snr_db <= 200 }
- ${ 0 <= merge_time <= 1000000 }
- ${ merge_hz >= 0 }
- ${ count is None or count >= 1 }
- ${ channel is None or 0 <= channel <= 65536 }
- ${ waterfall_span is None or 1e-05 <= waterfall_span <= 1000000 }
- ${ 0.1 <= intensity <= 10 }
- ${ buffer_items >= 0 }
- ${ window_length is None or window_length <= fft_size }
- ${ freq_low < freq_high }
- ${ fft_size <= 65536 }
templates:
  imports: |-
    from PyQt5 import Qt
    from gnuradio import afterglow
  make: |-
    <% win = 'self._%s_win' % id %>afterglow.sweep(
        input_type=${input_type},
        samp_rate=${samp_rate},
        fft_size=${fft_size},
        settle=${settle or None},
        freq_low=${freq_low},
        freq_high=${freq_high},
        crop=${crop},
        dwell=${dwell or None},
        show=${show},
        title=${title},
        tune=${tune or None},
        count=${count or None},
        csv=${csv},
        csv_trace=${csv_trace},
        window=${window or None},
        window_length=${window_length or None},
        overlap=${overlap},
        kaiser_beta=${kaiser_beta},
        pfb_taps=${pfb_taps},
        unit=${unit},
        offset_db=${offset_db},
        calibration=(${calibration_file if calibration_file() else calibration or None}),
        ref_level=${ref_level},
        range_db=${range_db},
        colormap=${colormap},
        waterfall_span=${waterfall_span or None},
        intensity=${intensity},
        controls=${controls},
        show_signals=${show_signals},
        band_plan=${band_plan},
        own_window=${own_window} or not isinstance(self, Qt.QWidget),
        waterfall=${waterfall},
        levels=${levels},
        rise=${rise},
        decay=${decay},
        live_time=${live_time},
        hold_decay=${hold_decay},
        mask_db=(${mask_file if mask_file() else mask_db or None}),
        learn=${learn},
        margin_db=${margin_db},
        hysteresis_db=${hysteresis_db},
        detect=${detect},
        snr_db=${snr_db},
        merge_time=${merge_time},
        merge_hz=${merge_hz},
        ignore=(${ignore or None}),
        command=${command},
        channel=${channel or None},
        follow_tags=${follow_tags},
        device=${device},
        buffer_items=${buffer_items},
    )
    ${win} = self.${id}.widget
    % if not own_window() and show():
    if isinstance(self, Qt.QWidget):
        ${(gui_hint() % win).strip().replace('\n', '\n    ')}
    % endif
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_fft_size(${fft_size})
  - set_settle(${settle or None})
  - set_freq_low(${freq_low})
  - set_freq_high(${freq_high})
  - set_crop(${crop})
  - set_dwell(${dwell or None})
  - set_window(${window or None})
  - set_window_length(${window_length or None})
  - set_overlap(${overlap})
  - set_kaiser_beta(${kaiser_beta})
  - set_pfb_taps(${pfb_taps})
  - set_unit(${unit})
  - set_offset_db(${offset_db})
  - set_calibration((${calibration_file if calibration_file() else calibration or None}))
  - set_ref_level(${ref_level})
  - set_range_db(${range_db})
  - set_levels(${levels})
  - set_rise(${rise})
  - set_decay(${decay})
  - set_live_time(${live_time})
  - set_hold_decay(${hold_decay})
  - set_mask((${mask_file if mask_file() else mask_db or None}))
documentation: |
  Steers a source across a span wider than its band, and stitches one panorama with no DC spike. Wire cmd to the source's command port. For a source without one, give Tune Function, such as: lambda hz: self.osmosdr_source_0.set_center_freq(hz)

  In the window, a double click stops there and goes real-time, and Escape returns. The port spectrum gives each sweep's max and mean.

  GRC has no cu8 port type, so a cu8 input shows as sc8.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  FFT Size: The number of bins; one_sided keeps half.
  Settle (s): Seconds of samples left out, and counted, after a retune. None or empty: a safe time for the kind of source.
  Lowest Frequency (Hz): Of the first bin.
  Highest Frequency (Hz): The bins reach at least this far.
  Crop: The share of each tuning's band that is left out at its edges.
  Dwell (s): Seconds of samples that are analysed at each tuning. None or empty: 0.02, and at least 8 windows.
  Show Window: Gives the block a window.
  Title: A caption.
  Sweeps: Ends after this many sweeps. None or empty: no end.
  CSV File: Each sweep is written here as it goes, in rtl_power's form. Empty: none.
  CSV Levels: Which of a dwell's levels.
  Window: The FFT's window.
  Window Length: Samples in a window, which is zero-padded to the FFT size. None or empty: the FFT size.
  Overlap: The share of a window that the next repeats.
  Kaiser Beta: The kaiser window's shape: 20 keeps leakage under -140 dB.
  Filter Bank Taps: With more than 1, a polyphase filter bank, whose bins have steep sides.
  Unit: The unit of every level.
  Calibration (dB): A calibration, added to every level.
  Calibration Table: (frequency, dB) points, added to each bin by its frequency. None or empty: none.
  Reference Level (dB): The histogram's top.
  Range (dB): The histogram's height.
  Colour Map: The colours of both plots.
  Waterfall Span (s): Seconds that the waterfall shows. None or empty: 1 s, or 200 spectra if that is longer.
  Intensity: Above 1, rare signals take the colours of more frequent ones.
  Show Controls: With False, the window has only its plots.
  Show Signals: Runs the detector: signals are boxed on the waterfall, and listed.
  Band Plan: A CSV file of bands to label, in gqrx's form. Empty: none.
  Own Window: Opens a window by itself, also in a program that does not use Qt.
  Waterfall Rows: What a waterfall's row holds.
  Levels: The histogram's rows.
  Rise (s): Seconds of signal in which persistence builds.
  Decay (s): Seconds of signal in which persistence fades.
  Live Average (s): The time constant of the live trace.
  Hold Decay (dB/s): How fast the hold falls, in dB/s.
  Mask (dB): One level, one for each bin, (frequency, level) points, or a CSV file's path.
  Learn For (s): The mask is the max of the sweeps in this time, plus the margin.
  Margin (dB): How far a learned mask is over the max.
  Hysteresis (dB): An event goes on until every bin is this far under the mask.
  Find Signals: Lists the signals of each sweep.
  Least SNR (dB): Signals with less than this, in their own band, are left out.
  Merge Time (s): A signal goes on through gaps this long.
  Merge Distance (Hz): Parts that are no further apart than this are one signal.
  Ignored Bands: Signals with most of their power in these bands are left out.
  Command Form: A dictionary with the key freq, for UHD and Soapy; or the pair ("freq", Hz).
  Channel: The dictionary's key chan. None or empty: the source's default.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Buffer Items: The size of a block's input buffer, which trades memory for rate; 0 is automatic.
file_format: 1

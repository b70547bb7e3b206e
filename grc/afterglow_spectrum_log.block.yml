# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_spectrum_log
label: Afterglow Spectrum Log
category: '[Afterglow]'
flags: [python]
parameters:
- id: input_type
  label: Input Type
  dtype: enum
  options: ['''cf32''', '''sc16''', '''sc8''', '''cu8''', '''f32''']
  option_labels: [cf32, sc16, sc8, cu8, f32]
  option_attributes:
    port: [complex, sc16, sc8, sc8, float]
  hide: part
  default: '''cf32'''
- {id: samp_rate, label: Sample Rate, dtype: real, default: samp_rate}
- {id: center_freq, label: Center Frequency (Hz), dtype: real, default: '0'}
- id: fft_size
  label: FFT Size
  dtype: int
  options: ['64', '128', '256', '512', '1024', '2048', '4096', '8192', '16384', '32768', '65536', '131072', '262144', '524288', '1048576']
  default: '1024'
- {id: disk_budget, label: Disk Budget (bytes), dtype: raw, hide: part, default: None}
- {id: path, label: Log Folder, dtype: dir_select, default: afterglow-log}
- id: window
  label: Window
  dtype: raw
  options: ['''blackman-harris''', '''hann''', '''hamming''', '''blackman''', '''rectangular''', '''flat-top''', '''kaiser''']
  option_labels: [blackman-harris, hann, hamming, blackman, rectangular, flat-top, kaiser]
  category: Spectrum
  hide: part
  default: '''blackman-harris'''
- {id: window_length, label: Window Length, dtype: raw, category: Spectrum, hide: part, default: None}
- id: overlap
  label: Overlap
  dtype: real
  options: ['0', '0.5', '0.75', '0.9']
  category: Spectrum
  default: '0.5'
- {id: kaiser_beta, label: Kaiser Beta, dtype: real, category: Spectrum, hide: '${ ''part'' if str(window) == ''kaiser'' else ''all'' }', default: '6.76'}
- {id: pfb_taps, label: Filter Bank Taps, dtype: int, category: Spectrum, hide: part, default: '1'}
- id: one_sided
  label: One-sided
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Spectrum
  hide: part
  default: 'False'
- {id: zoom_center, label: Zoom Center (Hz), dtype: raw, category: Spectrum, hide: part, default: None}
- {id: zoom_span, label: Zoom Span (Hz), dtype: raw, category: Spectrum, hide: part, default: None}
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
- {id: range_db, label: Range (dB), dtype: real, category: Levels, hide: part, default: '120'}
- {id: levels, label: Levels, dtype: int, category: Display, hide: part, default: '128'}
- {id: spectra_per_frame, label: Spectra per Frame, dtype: raw, category: Display, hide: part, default: None}
- {id: rise, label: Rise (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: decay, label: Decay (s), dtype: real, category: Display, hide: part, default: '1'}
- {id: live_time, label: Live Average (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: hold_decay, label: Hold Decay (dB/s), dtype: real, category: Display, hide: part, default: '0'}
- {id: mask_db, label: Mask (dB), dtype: raw, category: Trigger, hide: part, default: None}
- {id: mask_file, label: Mask File, dtype: file_open, category: Trigger, hide: part, default: ''}
- {id: learn, label: Learn For (s), dtype: real, category: Trigger, hide: part, default: '0'}
- {id: margin_db, label: Margin (dB), dtype: real, category: Trigger, hide: part, default: '6'}
- {id: box, label: Density Box, dtype: raw, category: Trigger, hide: part, default: None}
- {id: threshold, label: Density Threshold, dtype: real, category: Trigger, hide: part, default: '0.1'}
- id: fire_on
  label: Fire On
  dtype: enum
  options: ['''enter''', '''leave''']
  option_labels: [enter, leave]
  category: Trigger
  hide: part
  default: '''enter'''
- {id: min_duration, label: Least Duration (s), dtype: real, category: Trigger, hide: part, default: '0'}
- {id: max_duration, label: Report After (s), dtype: real, category: Trigger, hide: part, default: '1'}
- {id: hysteresis_db, label: Hysteresis (dB), dtype: real, category: Trigger, hide: part, default: '1'}
- {id: holdoff, label: Holdoff (s), dtype: real, category: Trigger, hide: part, default: '0'}
- id: repeat
  label: Repeat
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Trigger
  hide: part
  default: 'True'
- {id: pre, label: Before (s), dtype: real, category: Capture, hide: part, default: '0.01'}
- {id: post, label: After (s), dtype: real, category: Capture, hide: part, default: '0.01'}
- id: save_captures
  label: Save Captures
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Capture
  hide: part
  default: 'True'
- {id: snr_db, label: Least SNR (dB), dtype: real, category: Signals, hide: part, default: '-3'}
- {id: merge_time, label: Merge Time (s), dtype: real, category: Signals, hide: part, default: '0'}
- {id: merge_hz, label: Merge Distance (Hz), dtype: real, category: Signals, hide: part, default: '0'}
- {id: ignore, label: Ignored Bands, dtype: raw, category: Signals, hide: part, default: ()}
- id: detect
  label: Log Signals
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Signals
  hide: part
  default: 'True'
- {id: settle, label: Settle (s), dtype: real, category: Stream, hide: part, default: '0'}
- id: follow_tags
  label: Follow Tags
  dtype: enum
  options: ['''auto''', 'True', 'False']
  option_labels: [auto, 'True', 'False']
  category: Stream
  hide: part
  default: '''auto'''
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
- id: qs
  label: Work-group Side (QS)
  dtype: int
  options: ['0', '4', '8', '16', '32']
  option_labels: [Tuned, '4', '8', '16', '32']
  category: Advanced
  hide: part
  default: '0'
- {id: buffer_items, label: Buffer Items, dtype: int, category: Advanced, hide: part, default: '0'}
inputs:
- {domain: stream, dtype: '${ input_type.port }'}
- {domain: message, id: freq, optional: true}
outputs:
- {domain: message, id: event, optional: true}
asserts:
- ${ 1 <= levels <= 1024 }
- ${ -1000 <= ref_level <= 1000 }
- ${ 0.1 <= range_db <= 1000 }
- ${ spectra_per_frame is None or 1 <= spectra_per_frame <= 2147483647 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ live_time > 0 }
- ${ 0 <= hold_decay <= 1000000000 }
- ${ samp_rate > 0 }
- ${ fft_size in (64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576) }
- ${ window_length is None or 1 <= window_length <= 1048576 }
- ${ 0 <= overlap < 1 }
- ${ -1000 <= offset_db <= 1000 }
- ${ 0 <= settle <= 1000000 }
- ${ 0 <= kaiser_beta <= 40 }
- ${ 1 <= pfb_taps <= 16 }
- ${ zoom_span is None or zoom_span > 0 }
- ${ 0 <= learn <= 1000000 }
- ${ -100 <= margin_db <= 200 }
- ${ 0 <= threshold <= 1 }
- ${ 0 <= min_duration <= 1000000 }
- ${ max_duration > 0 }
- ${ 0 <= hysteresis_db <= 100 }
- ${ 0 <= holdoff <= 1000000 }
- ${ pre >= 0 }
- ${ post >= 0 }
- ${ disk_budget is None or disk_budget >= 4194304 }
- ${ -10 <= snr_db <= 200 }
- ${ 0 <= merge_time <= 1000000 }
- ${ merge_hz >= 0 }
- ${ qs in (0, 4, 8, 16, 32) }
- ${ buffer_items >= 0 }
- ${ (mask_db is not None or mask_file != '') + (learn > 0) + (box is not None) <= 1 }
- ${ box is None or len(box) == 4 }
- ${ window_length is None or window_length <= fft_size }
- ${ not one_sided or input_type.port == 'float' }
- ${ not detect or (fft_size <= 65536 and overlap <= 0.75) }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.spectrum_log(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        disk_budget=${disk_budget or None},
        path=${path},
        window=${window or None},
        window_length=${window_length or None},
        overlap=${overlap},
        kaiser_beta=${kaiser_beta},
        pfb_taps=${pfb_taps},
        one_sided=${one_sided},
        zoom_center=${zoom_center or None},
        zoom_span=${zoom_span or None},
        unit=${unit},
        offset_db=${offset_db},
        calibration=(${calibration_file if calibration_file() else calibration or None}),
        ref_level=${ref_level},
        range_db=${range_db},
        levels=${levels},
        spectra_per_frame=${spectra_per_frame or None},
        rise=${rise},
        decay=${decay},
        live_time=${live_time},
        hold_decay=${hold_decay},
        mask_db=(${mask_file if mask_file() else mask_db or None}),
        learn=${learn},
        margin_db=${margin_db},
        box=(${box or None}),
        threshold=${threshold},
        fire_on=${fire_on},
        min_duration=${min_duration},
        max_duration=${max_duration},
        hysteresis_db=${hysteresis_db},
        holdoff=${holdoff},
        repeat=${repeat},
        pre=${pre},
        post=${post},
        save_captures=${save_captures},
        snr_db=${snr_db},
        merge_time=${merge_time},
        merge_hz=${merge_hz},
        ignore=(${ignore or None}),
        detect=${detect},
        settle=${settle},
        follow_tags=${follow_tags},
        device=${device},
        qs=${qs},
        buffer_items=${buffer_items},
    )
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_fft_size(${fft_size})
  - set_window(${window or None})
  - set_window_length(${window_length or None})
  - set_overlap(${overlap})
  - set_kaiser_beta(${kaiser_beta})
  - set_pfb_taps(${pfb_taps})
  - set_one_sided(${one_sided})
  - set_zoom_center(${zoom_center or None})
  - set_zoom_span(${zoom_span or None})
  - set_unit(${unit})
  - set_offset_db(${offset_db})
  - set_calibration((${calibration_file if calibration_file() else calibration or None}))
  - set_ref_level(${ref_level})
  - set_range_db(${range_db})
  - set_levels(${levels})
  - set_spectra_per_frame(${spectra_per_frame or None})
  - set_rise(${rise})
  - set_decay(${decay})
  - set_live_time(${live_time})
  - set_hold_decay(${hold_decay})
  - set_mask((${mask_file if mask_file() else mask_db or None}))
  - set_margin_db(${margin_db})
  - set_box((${box or None}))
  - set_threshold(${threshold})
  - set_fire_on(${fire_on})
  - set_min_duration(${min_duration})
  - set_max_duration(${max_duration})
  - set_hysteresis_db(${hysteresis_db})
  - set_holdoff(${holdoff})
  - set_repeat(${repeat})
  - set_snr_db(${snr_db})
  - set_merge_time(${merge_time})
  - set_merge_hz(${merge_hz})
  - set_ignore((${ignore or None}))
  - set_settle(${settle})
documentation: |
  Keeps days of spectra, the detector's signals, events with their captures, and gaps in a folder, within a disk budget. A restart continues it. Read it with `afterglow view FOLDER`, or give the folder to Afterglow Web Sink.

  The Trigger tab arms a mask, whose events are logged too.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq. Behind a radio and a filter that decimates or translates, its tags are stale: give the true rate and centre, and set Follow Tags to False.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  FFT Size: The number of bins; one_sided keeps half.
  Disk Budget (bytes): The most that the folder may take, captures included. None or empty: what the log had before, or at first 2 GiB.
  Log Folder: The log's folder. A log that is there is continued.
  Window: The FFT's window.
  Window Length: Samples in a window, which is zero-padded to the FFT size. None or empty: the FFT size.
  Overlap: The share of a window that the next repeats.
  Kaiser Beta: The kaiser window's shape: 20 keeps leakage under -140 dB.
  Filter Bank Taps: With more than 1, a polyphase filter bank, whose bins have steep sides.
  One-sided: For real input: bins from 0 Hz up, where a full-scale sine reads 0 dBFS.
  Zoom Center (Hz): The zoom's absolute frequency. None or empty: the centre frequency.
  Zoom Span (Hz): Down-converts, so that the bins cover at least this and at most twice it. None or empty: no zoom.
  Unit: The unit of every level.
  Calibration (dB): A calibration, added to every level.
  Calibration Table: (frequency, dB) points, added to each bin by its frequency. None or empty: none.
  Reference Level (dB): The histogram's top.
  Range (dB): The histogram's height.
  Levels: The histogram's rows.
  Spectra per Frame: How many spectra a frame sums up. None or empty: 1/30 s of signal, and longer above 65536 bins.
  Rise (s): Seconds of signal in which persistence builds.
  Decay (s): Seconds of signal in which persistence fades.
  Live Average (s): The time constant of the live trace.
  Hold Decay (dB/s): How fast the hold falls, in dB/s.
  Mask (dB): One level, one for each bin, (frequency, level) points, or a CSV file's path.
  Learn For (s): The mask is the max of this many seconds, plus the margin.
  Margin (dB): How far a learned mask is over the max.
  Density Box: Instead of a mask: fires on frames in which enough spectra have a bin inside.
  Density Threshold: A box fires on more than this share of a frame's spectra.
  Fire On: When the signal rises over the mask, or falls back under it.
  Least Duration (s): Shorter events are ignored.
  Report After (s): A signal that lasts this long is reported as ongoing, and again when it ends.
  Hysteresis (dB): An event goes on until every bin is this far under the mask.
  Holdoff (s): The least time from one event's offset to the next.
  Repeat: With False, each event disarms the trigger until arm().
  Before (s): Seconds saved before an event.
  After (s): Seconds saved after its end.
  Save Captures: Saves the samples of each signal and event, in half of the budget.
  Least SNR (dB): Signals with less than this, in their own band, are left out.
  Merge Time (s): A signal goes on through gaps this long, and always through three windows.
  Merge Distance (Hz): Parts that are no further apart than this are one signal.
  Ignored Bands: Signals with most of their power in these bands are left out.
  Log Signals: Runs the detector, and logs its signals.
  Settle (s): Seconds of samples left out, and counted, after a retune.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Work-group Side (QS): Counts the histogram in QS x QS work-groups; 0 is the tuned choice.
  Buffer Items: The size of a block's input buffer, which trades memory for rate; 0 is automatic.
file_format: 1

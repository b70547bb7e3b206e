# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_qt_sink
label: Afterglow Qt Spectrum/Waterfall (like fosphor)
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
- {id: title, label: Title, dtype: string, default: '', hide: part}
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}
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
- id: auto_range
  label: Fit Range at Start
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Levels
  hide: part
  default: 'False'
- {id: ref_level, label: Reference Level (dB), dtype: real, category: Levels, hide: part, default: '0'}
- {id: range_db, label: Range (dB), dtype: real, category: Levels, hide: part, default: '120'}
- id: colormap
  label: Colour Map
  dtype: enum
  options: ['''afterglow''', '''magma''', '''inferno''', '''viridis''', '''plasma''', '''cividis''', '''gray''']
  option_labels: [afterglow, magma, inferno, viridis, plasma, cividis, gray]
  category: Display
  hide: part
  default: '''afterglow'''
- {id: waterfall_span, label: Waterfall Span (s), dtype: raw, category: Display, hide: part, default: None}
- {id: waterfall_rows, label: Waterfall Rows Kept, dtype: int, category: Display, hide: part, default: '8192'}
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
- {id: replay_bytes, label: Replay Memory (bytes), dtype: int, category: Display, hide: part, default: '268435456'}
- {id: levels, label: Levels, dtype: int, category: Display, hide: part, default: '256'}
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
- {id: capture_dir, label: Capture Folder, dtype: dir_select, default: '', category: Capture, hide: part}
- {id: pre, label: Before (s), dtype: real, category: Capture, hide: part, default: '0.01'}
- {id: post, label: After (s), dtype: real, category: Capture, hide: part, default: '0.01'}
- {id: disk_budget, label: Disk Budget (bytes), dtype: real, default: 10 * 2**30, category: Capture, hide: part}
- {id: settle, label: Settle (s), dtype: real, category: Stream, hide: part, default: '0'}
- id: drop
  label: Drop When Behind
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Stream
  hide: part
  default: 'False'
- id: span_is_label
  label: Rate Is Only a Label
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Stream
  hide: part
  default: 'False'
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
- {domain: message, id: freq, optional: true}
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
- ${ waterfall_span is None or 1e-05 <= waterfall_span <= 1000000 }
- ${ 1 <= waterfall_rows <= 65536 }
- ${ 0.1 <= intensity <= 10 }
- ${ replay_bytes >= 0 }
- ${ 0 <= learn <= 1000000 }
- ${ -100 <= margin_db <= 200 }
- ${ 0 <= threshold <= 1 }
- ${ 0 <= min_duration <= 1000000 }
- ${ max_duration > 0 }
- ${ 0 <= hysteresis_db <= 100 }
- ${ 0 <= holdoff <= 1000000 }
- ${ pre >= 0 }
- ${ post >= 0 }
- ${ qs in (0, 4, 8, 16, 32) }
- ${ buffer_items >= 0 }
- ${ (mask_db is not None or mask_file != '') + (learn > 0) + (box is not None) <= 1 }
- ${ box is None or len(box) == 4 }
- ${ window_length is None or window_length <= fft_size }
- ${ not one_sided or input_type.port == 'float' }
templates:
  imports: |-
    from PyQt5 import Qt
    from gnuradio import afterglow
  make: |-
    <% win = 'self._%s_win' % id %>afterglow.qt_sink(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        title=${title},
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
        auto_range=${auto_range},
        ref_level=${ref_level},
        range_db=${range_db},
        colormap=${colormap},
        waterfall_span=${waterfall_span or None},
        waterfall_rows=${waterfall_rows},
        intensity=${intensity},
        controls=${controls},
        show_signals=${show_signals},
        band_plan=${band_plan},
        own_window=${own_window} or not isinstance(self, Qt.QWidget),
        waterfall=${waterfall},
        replay_bytes=${replay_bytes},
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
        capture_dir=${capture_dir},
        pre=${pre},
        post=${post},
        disk_budget=${disk_budget},
        settle=${settle},
        drop=${drop},
        span_is_label=${span_is_label},
        follow_tags=${follow_tags},
        device=${device},
        qs=${qs},
        buffer_items=${buffer_items},
    )
    ${win} = self.${id}.widget
    % if not own_window():
    if isinstance(self, Qt.QWidget):
        ${(gui_hint() % win).strip().replace('\n', '\n    ')}
    % endif
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_fft_size(${fft_size})
  - set_title(${title})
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
  - set_colormap(${colormap})
  - set_waterfall_span(${waterfall_span or None})
  - set_intensity(${intensity})
  - set_controls(${controls})
  - set_show_signals(${show_signals})
  - set_band_plan(${band_plan})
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
  - set_settle(${settle})
documentation: |
  The live window: persistence and traces above a waterfall. Press ? in it for the keys. In a No GUI flowgraph it opens a window of its own.

  A double click publishes ("freq", Hz). It holds up its source and loses nothing, unless Drop When Behind is set. The Trigger and Capture tabs are as in Afterglow Trigger.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq. Behind a radio and a filter that decimates or translates, its tags are stale: give the true rate and centre, and set Follow Tags to False.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  FFT Size: The number of bins; one_sided keeps half.
  Title: A caption.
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
  Fit Range at Start: Fits the range of levels to the first frames.
  Reference Level (dB): The histogram's top.
  Range (dB): The histogram's height.
  Colour Map: The colours of both plots.
  Waterfall Span (s): Seconds that the waterfall shows. None or empty: 1 s, or 200 spectra if that is longer.
  Waterfall Rows Kept: Rows kept as they came. Older ones are merged, and all take 256 MiB at most.
  Intensity: Above 1, rare signals take the colours of more frequent ones.
  Show Controls: With False, the window has only its plots.
  Show Signals: Runs the detector: signals are boxed on the waterfall, and listed.
  Band Plan: A CSV file of bands to label, in gqrx's form. Empty: none.
  Own Window: Opens a window by itself, also in a program that does not use Qt.
  Waterfall Rows: What a waterfall's row holds.
  Replay Memory (bytes): The latest samples are kept in this much memory, for a closer look.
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
  Report After (s): An event is reported when it ends, or once when it has lasted this long.
  Hysteresis (dB): An event goes on until every bin is this far under the mask.
  Holdoff (s): The least time from one event's offset to the next.
  Repeat: With False, each event disarms the trigger until arm().
  Capture Folder: Each event's samples are saved here, as SigMF.
  Before (s): Seconds saved before an event.
  After (s): Seconds saved after its end.
  Disk Budget (bytes): The most that the captures in the folder may take, earlier ones included.
  Settle (s): Seconds of samples left out, and counted, after a retune.
  Drop When Behind: Sheds load, and counts it in dropped, instead of holding up the source.
  Rate Is Only a Label: As in gr-fosphor: samp_rate labels the frequency axis, and time is told by the clock.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Work-group Side (QS): Counts the histogram in QS x QS work-groups; 0 is the tuned choice.
  Buffer Items: The size of a block's input buffer, which trades memory for rate; 0 is automatic.
file_format: 1

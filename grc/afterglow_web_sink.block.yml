# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_web_sink
label: Afterglow Web Sink (browser)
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
- {id: host, label: Address, dtype: string, default: 127.0.0.1}
- {id: port, label: Port, dtype: int, default: '8765'}
- {id: title, label: Title, dtype: string, default: '', hide: part}
- {id: log_path, label: Log Folder, dtype: dir_select, default: '', hide: part}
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
- id: waterfall
  label: Waterfall Rows
  dtype: enum
  options: ['''max''', '''mean''']
  option_labels: [max, mean]
  category: Display
  hide: part
  default: '''max'''
- {id: levels, label: Levels, dtype: int, category: Display, hide: part, default: '256'}
- {id: spectra_per_frame, label: Spectra per Frame, dtype: raw, category: Display, hide: part, default: None}
- {id: rise, label: Rise (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: decay, label: Decay (s), dtype: real, category: Display, hide: part, default: '1'}
- {id: live_time, label: Live Average (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: hold_decay, label: Hold Decay (dB/s), dtype: real, category: Display, hide: part, default: '0'}
- id: control
  label: Allow Control
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Access
  hide: part
  default: 'False'
- {id: token_file, label: Token File, dtype: file_save, default: '', category: Access, hide: part}
- {id: public_name, label: Public Name, dtype: string, default: '', category: Access, hide: part}
- {id: max_clients, label: Most Viewers, dtype: int, category: Access, hide: part, default: '32'}
- {id: settle, label: Settle (s), dtype: real, category: Stream, hide: part, default: '0'}
- id: drop
  label: Drop When Behind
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
- ${ 0 <= port <= 65535 }
- ${ 1 <= max_clients <= 200 }
- ${ qs in (0, 4, 8, 16, 32) }
- ${ buffer_items >= 0 }
- ${ window_length is None or window_length <= fft_size }
- ${ not one_sided or input_type.port == 'float' }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.web_sink(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        host=${host},
        port=${port},
        title=${title},
        log_path=${log_path},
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
        waterfall=${waterfall},
        levels=${levels},
        spectra_per_frame=${spectra_per_frame or None},
        rise=${rise},
        decay=${decay},
        live_time=${live_time},
        hold_decay=${hold_decay},
        control=${control},
        token_file=${token_file},
        public_name=${public_name},
        max_clients=${max_clients},
        settle=${settle},
        drop=${drop},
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
  - set_settle(${settle})
documentation: |
  Shows persistence, traces and a waterfall in any browser, and needs no Qt. It prints its address when the flowgraph starts. On any address but loopback, that has a token.

  Give it the folder of an Afterglow Spectrum Log, and the page also shows the past. With Allow Control, wire freq to the source's command port.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq. Behind a radio and a filter that decimates or translates, its tags are stale: give the true rate and centre, and set Follow Tags to False.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  FFT Size: The number of bins; one_sided keeps half.
  Address: Where it listens. Any but loopback needs a token.
  Port: With 0, any that is free.
  Title: A caption.
  Log Folder: A log that the page also shows. Empty: none.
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
  Fit Range at Start: Widens the histogram, if the first frames lie outside it.
  Reference Level (dB): The histogram's top.
  Range (dB): The histogram's height.
  Colour Map: The colours of both plots.
  Waterfall Rows: What a waterfall's row holds.
  Levels: The histogram's rows.
  Spectra per Frame: How many spectra a frame sums up. None or empty: 1/30 s of signal, and longer above 65536 bins.
  Rise (s): Seconds of signal in which persistence builds.
  Decay (s): Seconds of signal in which persistence fades.
  Live Average (s): The time constant of the live trace.
  Hold Decay (dB/s): How fast the hold falls, in dB/s.
  Allow Control: Viewers may retune, and change the analysis.
  Token File: Asks for the token in this file, which is made if it is missing. Empty: a new token where one is needed.
  Public Name: The name by which browsers reach it, as through a proxy. It then needs a token. Empty: none.
  Most Viewers: Further viewers are turned away.
  Settle (s): Seconds of samples left out, and counted, after a retune.
  Drop When Behind: Sheds load, and counts it in dropped, instead of holding up the source.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Work-group Side (QS): Counts the histogram in QS x QS work-groups; 0 is the tuned choice.
  Buffer Items: The size of a block's input buffer, which trades memory for rate; 0 is automatic.
file_format: 1

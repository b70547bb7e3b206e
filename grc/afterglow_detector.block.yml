# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_detector
label: Afterglow Signal Detector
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
  options: ['64', '128', '256', '512', '1024', '2048', '4096', '8192', '16384', '32768', '65536']
  default: '1024'
- {id: snr_db, label: Least SNR (dB), dtype: real, hide: part, default: '-3'}
- {id: merge_time, label: Merge Time (s), dtype: real, hide: part, default: '0'}
- {id: merge_hz, label: Merge Distance (Hz), dtype: real, hide: part, default: '0'}
- {id: ignore, label: Ignored Bands, dtype: raw, hide: part, default: ()}
- {id: extract_rate, label: Burst Rate, dtype: raw, hide: part, default: None}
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
  options: ['0', '0.5', '0.75']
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
- {id: max_duration, label: Report After (s), dtype: real, category: Trigger, hide: part, default: '1'}
- {id: capture_dir, label: Capture Folder, dtype: dir_select, default: '', category: Capture, hide: part}
- {id: disk_budget, label: Disk Budget (bytes), dtype: real, default: 10 * 2**30, category: Capture, hide: part}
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
- {id: buffer_items, label: Buffer Items, dtype: int, category: Advanced, hide: part, default: '0'}
inputs:
- {domain: stream, dtype: '${ input_type.port }'}
- {domain: message, id: freq, optional: true}
outputs:
- {domain: message, id: signal, optional: true}
- {domain: message, id: burst, optional: true}
asserts:
- ${ samp_rate > 0 }
- ${ fft_size in (64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576) }
- ${ window_length is None or 1 <= window_length <= 1048576 }
- ${ 0 <= overlap < 1 }
- ${ -1000 <= offset_db <= 1000 }
- ${ 0 <= settle <= 1000000 }
- ${ 0 <= kaiser_beta <= 40 }
- ${ 1 <= pfb_taps <= 16 }
- ${ zoom_span is None or zoom_span > 0 }
- ${ -10 <= snr_db <= 200 }
- ${ 0 <= merge_time <= 1000000 }
- ${ merge_hz >= 0 }
- ${ max_duration > 0 }
- ${ extract_rate is None or extract_rate > 0 }
- ${ buffer_items >= 0 }
- ${ window_length is None or window_length <= fft_size }
- ${ not one_sided or input_type.port == 'float' }
- ${ fft_size <= 65536 }
- ${ overlap <= 0.75 }
- ${ extract_rate is None or extract_rate <= samp_rate }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.detector(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        snr_db=${snr_db},
        merge_time=${merge_time},
        merge_hz=${merge_hz},
        ignore=(${ignore or None}),
        extract_rate=${extract_rate or None},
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
        max_duration=${max_duration},
        capture_dir=${capture_dir},
        disk_budget=${disk_budget},
        settle=${settle},
        follow_tags=${follow_tags},
        device=${device},
        buffer_items=${buffer_items},
    )
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_fft_size(${fft_size})
  - set_snr_db(${snr_db})
  - set_merge_time(${merge_time})
  - set_merge_hz(${merge_hz})
  - set_ignore((${ignore or None}))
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
  - set_max_duration(${max_duration})
  - set_settle(${settle})
documentation: |
  Finds every signal in time and frequency, with no mask. The port signal gives a dictionary for each, and burst a PDU of its own samples, moved to 0 Hz.

  For a demodulator, set Burst Rate and connect PDU to Tagged Stream, with a Min Output Buffer that holds the longest burst. For on-off keying, set Merge Time to the longest gap within a packet.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq. Behind a radio and a filter that decimates or translates, its tags are stale: give the true rate and centre, and set Follow Tags to False.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  FFT Size: The number of bins; one_sided keeps half.
  Least SNR (dB): Signals with less than this, in their own band, are left out.
  Merge Time (s): A signal goes on through gaps this long, and always through three windows.
  Merge Distance (Hz): Parts that are no further apart than this are one signal.
  Ignored Bands: Signals with most of their power in these bands are left out.
  Burst Rate: The sample rate of what is cut out. None or empty: one that fits each signal.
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
  Report After (s): A signal that lasts this long is reported as ongoing, and again when it ends.
  Capture Folder: Each signal is cut out and saved here, as SigMF.
  Disk Budget (bytes): The most that the captures in the folder may take, earlier ones included.
  Settle (s): Seconds of samples left out, and counted, after a retune.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Buffer Items: The size of a block's input buffer, which trades memory for rate; 0 is automatic.
file_format: 1

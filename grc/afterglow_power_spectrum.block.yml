# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_power_spectrum
label: Afterglow Power Spectrum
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
- {domain: stream, dtype: float, vlen: '${ (fft_size // 2 if one_sided and zoom_span is None else fft_size) }'}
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
- ${ buffer_items >= 0 }
- ${ window_length is None or window_length <= fft_size }
- ${ not one_sided or input_type.port == 'float' }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.power_spectrum(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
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
        settle=${settle},
        follow_tags=${follow_tags},
        device=${device},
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
  - set_settle(${settle})
documentation: |
  Every spectrum of a stream, calibrated, in dB, ascending in frequency. A spectrum that holds NaN or Inf comes out as NaN.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq. Behind a radio and a filter that decimates or translates, its tags are stale: give the true rate and centre, and set Follow Tags to False.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  FFT Size: The number of bins; one_sided keeps half.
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
  Settle (s): Seconds of samples left out, and counted, after a retune.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Buffer Items: The size of a block's input buffer, which trades memory for rate; 0 is automatic.
file_format: 1

id: afterglow_analyzer

label: Afterglow Analyzer

category: '[Afterglow]'

flags: [python]

parameters:
- id: input_type
  label: Input Type
  dtype: enum
  default: '''cf32'''
  options: ['''cf32''', '''sc16''', '''sc8''', '''cu8''', '''f32''']
  option_labels: [cf32, sc16, sc8, cu8, f32]
  option_attributes:
    port: [complex, sc16, sc8, sc8, float]
  hide: part
- id: samp_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: center_freq
  label: Center Frequency (Hz)
  dtype: real
  default: '0'
- id: fft_size
  label: FFT Size
  dtype: int
  default: '1024'
- id: window
  label: Window
  dtype: raw
  default: '''blackman-harris'''
  options: ['''blackman-harris''', '''hann''', '''hamming''', '''blackman''', '''rectangular''', '''kaiser''', '''flat-top''']
  option_labels: [blackman-harris, hann, hamming, blackman, rectangular, kaiser, flat-top]
  hide: part
- id: overlap
  label: Overlap
  dtype: real
  default: '0.5'
- id: window_length
  label: Window Length
  dtype: raw
  default: None
  category: Advanced
  hide: part
- id: unit
  label: Unit
  dtype: enum
  default: '''dBFS'''
  options: ['''dBFS''', '''dBFS/Hz''']
  option_labels: [dBFS, dBFS/Hz]
  hide: part
- id: offset_db
  label: Calibration (dB)
  dtype: real
  default: '0'
  hide: part
- id: outputs
  label: Outputs
  dtype: raw
  default: ('max', 'mean')
- id: levels
  label: Levels
  dtype: int
  default: '128'
  category: Display
  hide: part
- id: ref_level
  label: Reference Level (dB)
  dtype: real
  default: '0'
  category: Display
  hide: part
- id: range_db
  label: Range (dB)
  dtype: real
  default: '120'
  category: Display
  hide: part
- id: spectra_per_frame
  label: Spectra per Frame
  dtype: raw
  default: None
  category: Display
  hide: part
- id: rise
  label: Rise (s)
  dtype: real
  default: '0.1'
  category: Display
  hide: part
- id: decay
  label: Decay (s)
  dtype: real
  default: '1.0'
  category: Display
  hide: part
- id: live_time
  label: Live Average (s)
  dtype: real
  default: '0.1'
  category: Display
  hide: part
- id: hold_decay
  label: Hold Decay (dB/s)
  dtype: real
  default: '0'
  category: Display
  hide: part
- id: device
  label: OpenCL Device
  dtype: string
  default: ''
  category: Advanced
  hide: part
- id: qs
  label: Work-group Side (QS)
  dtype: int
  default: '0'
  options: [0, 4, 8, 16, 32]
  option_labels: [Tuned, '4', '8', '16', '32']
  category: Advanced
  hide: part
- id: buffer_items
  label: Buffer Items
  dtype: int
  default: '0'
  category: Advanced
  hide: part

inputs:
- domain: stream
  dtype: ${ input_type.port }
- domain: message
  id: freq
  optional: true

outputs:
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[0:1]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 0 }
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[1:2]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 1 }
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[2:3]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 2 }
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[3:4]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 3 }
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[4:5]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 4 }
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[5:6]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 5 }
- domain: stream
  dtype: float
  vlen: ${ fft_size * (levels if set(outputs[6:7]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 6 }

asserts:
- ${ samp_rate > 0 }
- ${ fft_size in [2**n for n in range(6, 17)] }
- ${ 0 <= overlap < 1 }
- ${ 1 <= levels <= 1024 }
- ${ range_db > 0 }
- ${ spectra_per_frame is None or spectra_per_frame >= 1 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ live_time > 0 }
- ${ hold_decay >= 0 }
- ${ qs in (0, 4, 8, 16, 32) }
- ${ buffer_items >= 0 }
- ${ not isinstance(outputs, str) and set(outputs) <= {'max', 'min', 'mean', 'live', 'hold', 'density', 'persistence'}
  }
- ${ window_length is None or 1 <= window_length <= fft_size }

templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.analyzer(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        window=${window},
        overlap=${overlap},
        window_length=${window_length},
        unit=${unit},
        offset_db=${offset_db},
        outputs=${outputs},
        levels=${levels},
        ref_level=${ref_level},
        range_db=${range_db},
        spectra_per_frame=${spectra_per_frame},
        rise=${rise},
        decay=${decay},
        live_time=${live_time},
        hold_decay=${hold_decay},
        device=${device},
        qs=${qs},
        buffer_items=${buffer_items},
    )
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_window(${window})
  - set_overlap(${overlap})
  - set_window_length(${window_length})
  - set_unit(${unit})
  - set_offset_db(${offset_db})
  - set_ref_level(${ref_level})
  - set_range_db(${range_db})
  - set_spectra_per_frame(${spectra_per_frame})
  - set_rise(${rise})
  - set_decay(${decay})
  - set_live_time(${live_time})
  - set_hold_decay(${hold_decay})

documentation: |
  Puts every sample through an FFT into a persistence histogram. A full-scale tone reads 0 dBFS.

  Outputs names the ports, in order; each gives one vector a frame.
  max, min, mean, live, hold: FFT Size levels in dB.
  density, persistence: Levels rows of FFT Size, the weakest row first.

  Spectra per Frame: None for 1/30 s of signal.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq.

  Window Length: None for the FFT size; a shorter window is zero-padded.
  OpenCL Device: part of a name, gpu, cpu or an index; empty for the best.

file_format: 1

id: afterglow_power_spectrum

label: Afterglow Power Spectrum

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
- id: device
  label: OpenCL Device
  dtype: string
  default: ''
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
  vlen: ${ fft_size }

asserts:
- ${ samp_rate > 0 }
- ${ fft_size in [2**n for n in range(6, 17)] }
- ${ 0 <= overlap < 1 }
- ${ buffer_items >= 0 }
- ${ window_length is None or 1 <= window_length <= fft_size }

templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.power_spectrum(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        window=${window},
        overlap=${overlap},
        window_length=${window_length},
        unit=${unit},
        offset_db=${offset_db},
        device=${device},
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

documentation: |
  Every spectrum of a stream, calibrated, in dB, ascending in frequency. A spectrum that holds NaN or Inf comes out as NaN.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq.

  Window Length: None for the FFT size; a shorter window is zero-padded.
  OpenCL Device: part of a name, gpu, cpu or an index; empty for the best.

file_format: 1

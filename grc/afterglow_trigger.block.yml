id: afterglow_trigger

label: Afterglow Trigger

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
- id: mask_db
  label: Mask (dB)
  dtype: raw
  default: '-40'
- id: learn
  label: Learn For (s)
  dtype: real
  default: '0'
  hide: part
- id: margin_db
  label: Margin (dB)
  dtype: real
  default: '6'
  hide: part
- id: box
  label: Density Box
  dtype: raw
  default: None
  hide: part
- id: threshold
  label: Density Threshold
  dtype: real
  default: '0.1'
  hide: part
- id: fire_on
  label: Fire On
  dtype: enum
  default: '''enter'''
  options: ['''enter''', '''leave''']
  option_labels: [enter, leave]
  category: Trigger
  hide: part
- id: min_duration
  label: Least Duration (s)
  dtype: real
  default: '0'
  category: Trigger
  hide: part
- id: max_duration
  label: Report After (s)
  dtype: real
  default: '1.0'
  category: Trigger
  hide: part
- id: hysteresis_db
  label: Hysteresis (dB)
  dtype: real
  default: '1'
  category: Trigger
  hide: part
- id: holdoff
  label: Holdoff (s)
  dtype: real
  default: '0'
  category: Trigger
  hide: part
- id: repeat
  label: Repeat
  dtype: bool
  default: 'True'
  category: Trigger
  hide: part
- id: capture_dir
  label: Capture Folder
  dtype: string
  default: ''
  category: Capture
  hide: part
- id: pre
  label: Before (s)
  dtype: real
  default: '0.01'
  category: Capture
  hide: part
- id: post
  label: After (s)
  dtype: real
  default: '0.01'
  category: Capture
  hide: part
- id: disk_budget
  label: Disk Budget (bytes)
  dtype: real
  default: 10 * 2**30
  category: Capture
  hide: part
- id: spectra_per_frame
  label: Spectra per Frame
  dtype: raw
  default: None
  category: Trigger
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
- domain: message
  id: event
  optional: true

asserts:
- ${ samp_rate > 0 }
- ${ fft_size in [2**n for n in range(6, 17)] }
- ${ 0 <= overlap < 1 }
- ${ 0 <= threshold <= 1 }
- ${ holdoff >= 0 }
- ${ pre >= 0 }
- ${ post >= 0 }
- ${ spectra_per_frame is None or spectra_per_frame >= 1 }
- ${ buffer_items >= 0 }
- ${ (mask_db is not None) + (learn > 0) + (box is not None) == 1 }
- ${ window_length is None or 1 <= window_length <= fft_size }

templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.trigger(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        window=${window},
        overlap=${overlap},
        window_length=${window_length},
        unit=${unit},
        offset_db=${offset_db},
        mask_db=${mask_db},
        learn=${learn},
        margin_db=${margin_db},
        box=${box},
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
        spectra_per_frame=${spectra_per_frame},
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
  - set_mask(${mask_db})
  - set_box(${box})
  - set_threshold(${threshold})
  - set_min_duration(${min_duration})
  - set_hysteresis_db(${hysteresis_db})
  - set_holdoff(${holdoff})

documentation: |
  Tests every spectrum, publishes each event, and with a Capture Folder saves its samples as SigMF.

  Give one of these, and leave the others None or 0.
  Mask: one level, one for each bin, (frequency, level) points, or a CSV file's path in quotes.
  Learn For: the mask is the max of this many seconds, plus Margin.
  Density Box: (freq_low, freq_high, level_low, level_high); it fires when more than Density Threshold of a frame's spectra have a bin inside.

  GRC has no cu8 port type, so a cu8 input shows as sc8. Tags rx_freq, rx_rate and rx_time are followed, and so is ("freq", Hz) on the port freq.

  Window Length: None for the FFT size; a shorter window is zero-padded.
  OpenCL Device: part of a name, gpu, cpu or an index; empty for the best.

file_format: 1

id: afterglow_frame_sink

label: Afterglow Frame Sink

category: '[Afterglow]'

flags: [python]

parameters:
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
- id: title
  label: Title
  dtype: string
  default: ''
  hide: part
- id: colormap
  label: Colour Map
  dtype: enum
  default: '''magma'''
  options: ['''magma''', '''inferno''', '''viridis''', '''plasma''', '''cividis''', '''gray''']
  option_labels: [magma, inferno, viridis, plasma, cividis, gray]
  category: Display
  hide: part
- id: waterfall_span
  label: Waterfall Span (s)
  dtype: real
  default: '10'
  category: Display
  hide: part
- id: waterfall_rows
  label: Waterfall Rows Kept
  dtype: int
  default: '8192'
  category: Display
  hide: part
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
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- domain: stream
  dtype: float
  vlen: ${ (5 + levels) * fft_size }

outputs:
- domain: message
  id: freq
  optional: true

asserts:
- ${ samp_rate > 0 }
- ${ fft_size in [2**n for n in range(6, 17)] }
- ${ 0 <= overlap < 1 }
- ${ waterfall_span > 0 }
- ${ 1 <= levels <= 1024 }
- ${ range_db > 0 }
- ${ spectra_per_frame is None or spectra_per_frame >= 1 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ window_length is None or 1 <= window_length <= fft_size }

templates:
  imports: from gnuradio import afterglow
  make: |-
    <% win = 'self._%s_win' % id %>afterglow.frame_sink(
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        window=${window},
        overlap=${overlap},
        window_length=${window_length},
        unit=${unit},
        title=${title},
        colormap=${colormap},
        waterfall_span=${waterfall_span},
        waterfall_rows=${waterfall_rows},
        levels=${levels},
        ref_level=${ref_level},
        range_db=${range_db},
        spectra_per_frame=${spectra_per_frame},
        rise=${rise},
        decay=${decay},
    )
    ${win} = self.${id}.widget
    ${gui_hint() % win}

documentation: |
  The live window, for frames that an Afterglow Analyzer made elsewhere. Give it that analyzer's settings.

  Each input vector is one frame: max, min, mean, live, hold and persistence, end to end.

file_format: 1

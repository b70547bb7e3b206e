id: afterglow_recording_source

label: Afterglow Recording Source

category: '[Afterglow]'

flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
  default: ''
- id: output_type
  label: Output Type
  dtype: enum
  default: '''cf32'''
  options: ['''cf32''', '''sc16''', '''sc8''', '''cu8''', '''f32''']
  option_labels: [cf32, sc16, sc8, cu8, f32]
  option_attributes:
    port: [complex, sc16, sc8, sc8, float]
  hide: part
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'
  hide: part
- id: start
  label: Start (s)
  dtype: real
  default: '0'
  hide: part
- id: duration
  label: Duration (s)
  dtype: raw
  default: None
  hide: part
- id: format
  label: Format
  dtype: string
  default: ''
  category: Overrides
  hide: part
- id: samp_rate
  label: Sample Rate
  dtype: raw
  default: None
  category: Overrides
  hide: part
- id: center_freq
  label: Center Frequency (Hz)
  dtype: raw
  default: None
  category: Overrides
  hide: part
- id: channel
  label: Channel
  dtype: int
  default: '0'
  hide: part
- id: swap_iq
  label: Swap I and Q
  dtype: bool
  default: 'False'
  hide: part

outputs:
- domain: stream
  dtype: ${ output_type.port }

asserts:
- ${ start >= 0 }
- ${ samp_rate is None or samp_rate > 0 }

templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.recording_source(
        path=${path},
        output_type=${output_type},
        repeat=${repeat},
        start=${start},
        duration=${duration},
        format=${format},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        channel=${channel},
        swap_iq=${swap_iq},
    )

documentation: |
  Plays SigMF, WAV or raw samples, with rx_rate, rx_freq and rx_time tags. It has no throttle.

  Output Type is the recording's own, which is fastest, or cf32, to which any converts. The Overrides replace what the file or its name says; None and empty leave it.

file_format: 1

# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_recording_source
label: Afterglow Recording Source
category: '[Afterglow]'
flags: [python, throttle]
parameters:
- {id: path, label: File, dtype: file_open, default: ''}
- id: output_type
  label: Output Type
  default: '''cf32'''
  dtype: enum
  options: ['''cf32''', '''sc16''', '''sc8''', '''cu8''', '''f32''']
  option_labels: [cf32, sc16, sc8, cu8, f32]
  option_attributes:
    port: [complex, sc16, sc8, sc8, float]
  hide: part
- id: repeat
  label: Repeat
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  default: 'False'
- id: real_time
  label: Real Time
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  default: 'False'
- {id: start, label: Start (s), dtype: real, hide: part, default: '0'}
- {id: duration, label: Duration (s), dtype: raw, hide: part, default: None}
- id: format
  label: Format
  dtype: string
  options: ['', cf32, sc16, sc8, cu8, f32]
  default: ''
  category: Overrides
  hide: part
- {id: samp_rate, label: Sample Rate, dtype: raw, category: Overrides, hide: part, default: None}
- {id: center_freq, label: Center Frequency (Hz), dtype: raw, category: Overrides, hide: part, default: None}
- {id: channel, label: Channel, dtype: int, category: Overrides, hide: part, default: '0'}
- id: swap_iq
  label: Swap I and Q
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Overrides
  hide: part
  default: 'False'
outputs:
- {domain: stream, dtype: '${ output_type.port }'}
asserts:
- ${ start >= 0 }
- ${ duration is None or duration >= 0 }
- ${ samp_rate is None or samp_rate > 0 }
- ${ 0 <= channel <= 65536 }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.recording_source(
        path=${path},
        output_type=${output_type},
        repeat=${repeat},
        real_time=${real_time},
        start=${start},
        duration=${duration or None},
        format=${format},
        samp_rate=${samp_rate or None},
        center_freq=${center_freq or None},
        channel=${channel},
        swap_iq=${swap_iq},
    )
documentation: |
  Plays a recording of any kind, with rx_rate, rx_freq and rx_time tags. With Real Time it needs no throttle. The File demo: is a scene that is built in.

  Output Type is the recording's own, which is fastest, or cf32, to which any converts. The Overrides replace what the file or its name says; None and empty leave it.

  Start (s): Seconds to skip.
  Duration (s): Seconds to read. None or empty: to the end.
  Format: How the samples are stored.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  Channel: Which of several, counted from 0.
  Swap I and Q: For a mirrored spectrum.
file_format: 1

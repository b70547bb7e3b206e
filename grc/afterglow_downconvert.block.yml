# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_downconvert
label: Afterglow Downconvert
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
- {id: offset_hz, label: Offset (Hz), dtype: real, default: '0'}
- {id: decimation, label: Decimation, dtype: int, default: '10'}
- id: follow_tags
  label: Follow Tags
  dtype: enum
  options: ['''auto''', 'True', 'False']
  option_labels: [auto, 'True', 'False']
  hide: part
  default: '''auto'''
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: '${ input_type.port }'}
outputs:
- {domain: stream, dtype: complex}
asserts:
- ${ samp_rate > 0 }
- ${ 1 <= decimation <= 1048576 }
- ${ abs(offset_hz) <= samp_rate / 2 }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.downconvert(
        input_type=${input_type},
        samp_rate=${samp_rate},
        offset_hz=${offset_hz},
        decimation=${decimation},
        follow_tags=${follow_tags},
        device=${device},
    )
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_offset_hz(${offset_hz})
documentation: |
  Moves Offset to 0 Hz, filters and decimates. The middle 80% of the output's band is flat, and aliases are 100 dB down. The tags rx_rate, rx_freq and rx_time are corrected.

  GRC has no cu8 port type, so a cu8 input shows as sc8.

  Input Type: The type of a sample.
  Sample Rate: Of the input.
  Offset (Hz): The frequency that becomes 0, from the input's centre.
  Decimation: Input samples for each output.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

id: afterglow_unpack

label: Afterglow Unpack

category: '[Afterglow]'

flags: [python]

parameters:
- id: input_type
  label: Input Type
  dtype: enum
  default: '''sc16'''
  options: ['''sc16''', '''sc8''', '''cu8''']
  option_labels: [sc16, sc8, cu8]
  option_attributes:
    port: [sc16, sc8, sc8]
  hide: part
- id: output_type
  label: Output Type
  dtype: enum
  default: '''cf32'''
  options: ['''cf32''', '''sc16''']
  option_labels: [cf32, sc16]
  option_attributes:
    port: [complex, sc16]
  hide: part
- id: device
  label: OpenCL Device
  dtype: string
  default: ''
  category: Advanced
  hide: part

inputs:
- domain: stream
  dtype: ${ input_type.port }

outputs:
- domain: stream
  dtype: ${ output_type.port }

asserts:
- ${ not (input_type.port == 'sc16' and output_type.port == 'sc16') }

templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.unpack(
        input_type=${input_type},
        output_type=${output_type},
        device=${device},
    )

documentation: |
  Packed integer samples to complex floats at full scale 1. The 8-bit types also widen to sc16, unscaled: cu8 less 128.

  GRC has no cu8 port type, so a cu8 input shows as sc8.

file_format: 1

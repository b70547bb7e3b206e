# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_unpack
label: Afterglow Unpack
category: '[Afterglow]'
flags: [python]
parameters:
- id: input_type
  label: Input Type
  default: '''sc16'''
  dtype: enum
  options: ['''sc16''', '''sc8''', '''cu8''']
  option_labels: [sc16, sc8, cu8]
  option_attributes:
    port: [sc16, sc8, sc8]
  hide: part
- id: output_type
  label: Output Type
  dtype: enum
  options: ['''cf32''', '''sc16''']
  option_labels: [cf32, sc16]
  option_attributes:
    port: [complex, sc16]
  hide: part
  default: '''cf32'''
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: '${ input_type.port }'}
outputs:
- {domain: stream, dtype: '${ output_type.port }'}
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

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

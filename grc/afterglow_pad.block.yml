# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_pad
label: Afterglow Pad
category: '[Afterglow]'
flags: [python]
parameters:
- id: dtype
  label: Type
  dtype: enum
  options: ['''complex64''', '''float32''', '''complex128''', '''float64''']
  option_labels: [complex64, float32, complex128, float64]
  option_attributes:
    port: [complex, float, fc64, f64]
  hide: part
  default: '''complex64'''
- {id: shape_in, label: Shape In, dtype: raw, default: '(1, 1000)'}
- {id: shape_out, label: Shape Out, dtype: raw, default: '(1, 1024)'}
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: '${ dtype.port }', vlen: '${ shape_in[0] * shape_in[1] }'}
outputs:
- {domain: stream, dtype: '${ dtype.port }', vlen: '${ shape_out[0] * shape_out[1] }'}
asserts:
- ${ len(shape_in) == len(shape_out) == 2 }
- ${ 1 <= shape_in[0] <= shape_out[0] and 1 <= shape_in[1] <= shape_out[1] }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.pad(
        dtype=${dtype},
        shape_in=(${shape_in or None}),
        shape_out=(${shape_out or None}),
        device=${device},
    )
documentation: |
  Zero-pads matrices after the data. Shapes are (rows, cols), and a vector holds a matrix row by row.

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

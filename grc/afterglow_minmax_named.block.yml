# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_minmax_named
label: Afterglow Min/Max
category: '[Afterglow]'
flags: [python]
parameters:
- id: dtype
  label: Type
  dtype: enum
  options: ['''float32''', '''int32''', '''int16''', '''uint8''']
  option_labels: [float32, int32, int16, uint8]
  option_attributes:
    port: [float, int, short, byte]
  hide: part
  default: '''float32'''
- {id: vlen, label: Vector Length, dtype: int, default: '1024'}
- {id: cols, label: Columns, dtype: raw, hide: part, default: None}
- {id: roi, label: Region, dtype: raw, hide: part, default: None}
- id: output_min
  label: min
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'True'
- id: output_max
  label: max
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'True'
- id: output_argmin
  label: argmin
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'False'
- id: output_argmax
  label: argmax
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'False'
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: '${ dtype.port }', vlen: '${ vlen }'}
outputs:
- {id: min, domain: stream, dtype: '${ dtype.port }', hide: '${ not output_min }'}
- {id: max, domain: stream, dtype: '${ dtype.port }', hide: '${ not output_max }'}
- {id: argmin, domain: stream, dtype: int, hide: '${ not output_argmin }'}
- {id: argmax, domain: stream, dtype: int, hide: '${ not output_argmax }'}
asserts:
- ${ vlen >= 1 }
- ${ cols is None or vlen % cols == 0 }
- ${ roi is None or len(roi) == 4 }
- ${ output_min or output_max or output_argmin or output_argmax }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.minmax(
        dtype=${dtype},
        vlen=${vlen},
        cols=${cols or None},
        roi=(${roi or None}),
        device=${device},
        outputs=${tuple(name for name, wanted in (('min', output_min), ('max', output_max), ('argmin', output_argmin), ('argmax', output_argmax)) if wanted())},
    )
documentation: |
  The least and greatest element of each vector, and the first index of each. NaN is ignored.

  With Columns, a vector is a matrix; Region is row, col, rows, cols.

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

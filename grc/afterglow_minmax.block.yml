# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_minmax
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
- {id: outputs, label: Outputs, dtype: raw, default: '(''min'', ''max'')'}
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: '${ dtype.port }', vlen: '${ vlen }'}
outputs:
- {domain: stream, dtype: '${ ''int'' if set(outputs[0:1]) & set((''argmin'', ''argmax'')) else dtype.port }', hide: '${ len(outputs) <= 0 }'}
- {domain: stream, dtype: '${ ''int'' if set(outputs[1:2]) & set((''argmin'', ''argmax'')) else dtype.port }', hide: '${ len(outputs) <= 1 }'}
- {domain: stream, dtype: '${ ''int'' if set(outputs[2:3]) & set((''argmin'', ''argmax'')) else dtype.port }', hide: '${ len(outputs) <= 2 }'}
- {domain: stream, dtype: '${ ''int'' if set(outputs[3:4]) & set((''argmin'', ''argmax'')) else dtype.port }', hide: '${ len(outputs) <= 3 }'}
asserts:
- ${ vlen >= 1 }
- ${ not isinstance(outputs, str) and set(outputs) <= set(('min', 'max', 'argmin', 'argmax')) }
- ${ len(outputs) > 0 }
- ${ cols is None or vlen % cols == 0 }
- ${ roi is None or len(roi) == 4 }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.minmax(
        dtype=${dtype},
        vlen=${vlen},
        cols=${cols},
        roi=${roi},
        outputs=${outputs},
        device=${device},
    )
documentation: |
  The least and greatest element of each vector, and the first index of each. NaN is ignored.

  With Columns, a vector is a matrix; Region is (row, col, rows, cols) in it.
  Outputs names the ports, in order: min, max, argmin, argmax.

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

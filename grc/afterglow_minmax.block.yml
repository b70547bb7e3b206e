# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_minmax
label: Afterglow Min/Max (numbered ports)
category: '[Afterglow (older flowgraphs)]'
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
- {domain: stream, hide: '${ len(outputs) <= 0 }', dtype: '${ {''min'': dtype.port, ''max'': dtype.port, ''argmin'': ''int'', ''argmax'': ''int''}.get(''''.join(outputs[0:1]), ''float'') }', vlen: '${ {}.get(''''.join(outputs[0:1]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 1 }', dtype: '${ {''min'': dtype.port, ''max'': dtype.port, ''argmin'': ''int'', ''argmax'': ''int''}.get(''''.join(outputs[1:2]), ''float'') }', vlen: '${ {}.get(''''.join(outputs[1:2]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 2 }', dtype: '${ {''min'': dtype.port, ''max'': dtype.port, ''argmin'': ''int'', ''argmax'': ''int''}.get(''''.join(outputs[2:3]), ''float'') }', vlen: '${ {}.get(''''.join(outputs[2:3]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 3 }', dtype: '${ {''min'': dtype.port, ''max'': dtype.port, ''argmin'': ''int'', ''argmax'': ''int''}.get(''''.join(outputs[3:4]), ''float'') }', vlen: '${ {}.get(''''.join(outputs[3:4]), 1) }'}
asserts:
- ${ vlen >= 1 }
- ${ cols is None or vlen % cols == 0 }
- ${ roi is None or len(roi) == 4 }
- ${ not isinstance(outputs, str) and set(outputs) <= set(('min', 'max', 'argmin', 'argmax')) }
- ${ len(outputs) > 0 }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.minmax(
        dtype=${dtype},
        vlen=${vlen},
        cols=${cols or None},
        roi=(${roi or None}),
        outputs=${outputs or None},
        device=${device},
    )
documentation: |
  The least and greatest element of each vector, and the first index of each. NaN is ignored.

  With Columns, a vector is a matrix; Region is row, col, rows, cols.

  Outputs names the ports, in order.

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

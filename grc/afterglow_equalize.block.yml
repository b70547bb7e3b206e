# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_equalize
label: Afterglow Equalize (numbered ports)
category: '[Afterglow (older flowgraphs)]'
flags: [python]
parameters:
- {id: vlen, label: Vector Length, dtype: int, default: '1024'}
- id: rounding
  label: Rounding
  dtype: enum
  options: ['''nearest''', '''truncate''']
  option_labels: [nearest, truncate]
  default: '''nearest'''
- {id: outputs, label: Outputs, dtype: raw, default: '(''image'',)'}
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: byte, vlen: '${ vlen }'}
outputs:
- {domain: stream, hide: '${ len(outputs) <= 0 }', dtype: '${ {''image'': ''byte'', ''lut'': ''byte'', ''histogram'': ''int''}.get(''''.join(outputs[0:1]), ''float'') }', vlen: '${ {''image'': vlen, ''lut'': 256, ''histogram'': 256}.get(''''.join(outputs[0:1]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 1 }', dtype: '${ {''image'': ''byte'', ''lut'': ''byte'', ''histogram'': ''int''}.get(''''.join(outputs[1:2]), ''float'') }', vlen: '${ {''image'': vlen, ''lut'': 256, ''histogram'': 256}.get(''''.join(outputs[1:2]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 2 }', dtype: '${ {''image'': ''byte'', ''lut'': ''byte'', ''histogram'': ''int''}.get(''''.join(outputs[2:3]), ''float'') }', vlen: '${ {''image'': vlen, ''lut'': 256, ''histogram'': 256}.get(''''.join(outputs[2:3]), 1) }'}
asserts:
- ${ vlen >= 1 }
- ${ not isinstance(outputs, str) and set(outputs) <= set(('image', 'lut', 'histogram')) }
- ${ len(outputs) > 0 }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.equalize(
        vlen=${vlen},
        rounding=${rounding},
        outputs=${outputs or None},
        device=${device},
    )
documentation: |
  Equalises the histogram of each byte vector. Nearest is bit-exact with OpenCV's equalizeHist. Afterglow Quantize makes bytes from levels or density.

  The outputs are the image, its lut (256 bytes) and its histogram (256 ints).

  Outputs names the ports, in order.

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

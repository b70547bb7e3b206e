# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_equalize
label: Afterglow Equalize
category: '[Afterglow]'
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
- {domain: stream, dtype: '${ ''int'' if ''histogram'' in set(outputs[0:1]) else ''byte'' }', vlen: '${ vlen if ''image'' in set(outputs[0:1]) else 256 }', hide: '${ len(outputs) <= 0 }'}
- {domain: stream, dtype: '${ ''int'' if ''histogram'' in set(outputs[1:2]) else ''byte'' }', vlen: '${ vlen if ''image'' in set(outputs[1:2]) else 256 }', hide: '${ len(outputs) <= 1 }'}
- {domain: stream, dtype: '${ ''int'' if ''histogram'' in set(outputs[2:3]) else ''byte'' }', vlen: '${ vlen if ''image'' in set(outputs[2:3]) else 256 }', hide: '${ len(outputs) <= 2 }'}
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
        outputs=${outputs},
        device=${device},
    )
documentation: |
  Equalises the histogram of each byte vector. Nearest is bit-exact with OpenCV's equalizeHist. Afterglow Quantize makes bytes from levels or density.

  Outputs names the ports, in order: image, lut (256 bytes), histogram (256 ints).

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

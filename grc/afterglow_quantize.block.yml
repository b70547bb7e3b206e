# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_quantize
label: Afterglow Quantize
category: '[Afterglow]'
flags: [python]
parameters:
- {id: vlen, label: Vector Length, dtype: int, default: '1024'}
- {id: low, label: Low, dtype: real, default: '-120'}
- {id: high, label: High, dtype: real, default: '0'}
- id: scale
  label: Scale
  dtype: enum
  options: ['''linear''', '''log''']
  option_labels: [linear, log]
  default: '''linear'''
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: float, vlen: '${ vlen }'}
outputs:
- {domain: stream, dtype: byte, vlen: '${ vlen }'}
asserts:
- ${ vlen >= 1 }
- ${ high > low }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.quantize(
        vlen=${vlen},
        low=${low},
        high=${high},
        scale=${scale},
        device=${device},
    )
  callbacks:
  - set_range(${low}, ${high})
documentation: |
  Floats to bytes: Low becomes 0 and High 255. Use linear for levels in dB, and log, with a Low above 0, for density.

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

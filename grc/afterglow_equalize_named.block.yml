# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_equalize_named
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
- id: output_image
  label: image
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'True'
- id: output_lut
  label: lut
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'False'
- id: output_histogram
  label: histogram
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
  category: Outputs
  default: 'False'
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: byte, vlen: '${ vlen }'}
outputs:
- {id: image, domain: stream, dtype: byte, vlen: '${ vlen }', hide: '${ not output_image }'}
- {id: lut, domain: stream, dtype: byte, vlen: '${ 256 }', hide: '${ not output_lut }'}
- {id: histogram, domain: stream, dtype: int, vlen: '${ 256 }', hide: '${ not output_histogram }'}
asserts:
- ${ vlen >= 1 }
- ${ output_image or output_lut or output_histogram }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.equalize(
        vlen=${vlen},
        rounding=${rounding},
        device=${device},
        outputs=${tuple(name for name, wanted in (('image', output_image), ('lut', output_lut), ('histogram', output_histogram)) if wanted())},
    )
documentation: |
  Equalises the histogram of each byte vector. Nearest is bit-exact with OpenCV's equalizeHist. Afterglow Quantize makes bytes from levels or density.

  The outputs are the image, its lut (256 bytes) and its histogram (256 ints).

  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

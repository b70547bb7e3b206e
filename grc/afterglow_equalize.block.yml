id: afterglow_equalize

label: Afterglow Equalize

category: '[Afterglow]'

flags: [python]

parameters:
- id: vlen
  label: Vector Length
  dtype: int
  default: '1024'
- id: rounding
  label: Rounding
  dtype: enum
  default: '''nearest'''
  options: ['''nearest''', '''truncate''']
  option_labels: [nearest, truncate]
- id: outputs
  label: Outputs
  dtype: raw
  default: ('image',)
- id: device
  label: OpenCL Device
  dtype: string
  default: ''
  category: Advanced
  hide: part

inputs:
- domain: stream
  dtype: byte
  vlen: ${ vlen }

outputs:
- domain: stream
  dtype: ${ 'int' if set(outputs[0:1]) & {'histogram'} else 'byte' }
  vlen: ${ vlen if set(outputs[0:1]) & {'image'} else 256 }
  hide: ${ len(outputs) <= 0 }
- domain: stream
  dtype: ${ 'int' if set(outputs[1:2]) & {'histogram'} else 'byte' }
  vlen: ${ vlen if set(outputs[1:2]) & {'image'} else 256 }
  hide: ${ len(outputs) <= 1 }
- domain: stream
  dtype: ${ 'int' if set(outputs[2:3]) & {'histogram'} else 'byte' }
  vlen: ${ vlen if set(outputs[2:3]) & {'image'} else 256 }
  hide: ${ len(outputs) <= 2 }

asserts:
- ${ vlen >= 1 }
- ${ not isinstance(outputs, str) and set(outputs) <= {'image', 'lut', 'histogram'} }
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

file_format: 1

id: afterglow_histogram

label: Afterglow Histogram

category: '[Afterglow]'

flags: [python]

parameters:
- id: vlen
  label: Vector Length
  dtype: int
  default: '1024'
- id: spectra_per_frame
  label: Spectra per Frame
  dtype: int
  default: '64'
- id: outputs
  label: Outputs
  dtype: raw
  default: ('density',)
- id: vector_rate
  label: Vectors per Second
  dtype: raw
  default: None
  category: Display
  hide: part
- id: levels
  label: Levels
  dtype: int
  default: '128'
  category: Display
  hide: part
- id: ref_level
  label: Reference Level (dB)
  dtype: real
  default: '0'
  category: Display
  hide: part
- id: range_db
  label: Range (dB)
  dtype: real
  default: '120'
  category: Display
  hide: part
- id: rise
  label: Rise (s)
  dtype: real
  default: '0.1'
  category: Display
  hide: part
- id: decay
  label: Decay (s)
  dtype: real
  default: '1.0'
  category: Display
  hide: part
- id: live_time
  label: Live Average (s)
  dtype: real
  default: '0.1'
  category: Display
  hide: part
- id: hold_decay
  label: Hold Decay (dB/s)
  dtype: real
  default: '0'
  category: Display
  hide: part
- id: device
  label: OpenCL Device
  dtype: string
  default: ''
  category: Advanced
  hide: part
- id: qs
  label: Work-group Side (QS)
  dtype: int
  default: '0'
  options: [0, 4, 8, 16, 32]
  option_labels: [Tuned, '4', '8', '16', '32']
  category: Advanced
  hide: part

inputs:
- domain: stream
  dtype: float
  vlen: ${ vlen }

outputs:
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[0:1]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 0 }
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[1:2]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 1 }
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[2:3]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 2 }
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[3:4]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 3 }
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[4:5]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 4 }
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[5:6]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 5 }
- domain: stream
  dtype: float
  vlen: ${ vlen * (levels if set(outputs[6:7]) & {'density', 'persistence'} else 1) }
  hide: ${ len(outputs) <= 6 }

asserts:
- ${ vlen >= 1 }
- ${ spectra_per_frame is None or spectra_per_frame >= 1 }
- ${ 1 <= levels <= 1024 }
- ${ range_db > 0 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ live_time > 0 }
- ${ hold_decay >= 0 }
- ${ qs in (0, 4, 8, 16, 32) }
- ${ not isinstance(outputs, str) and set(outputs) <= {'max', 'min', 'mean', 'live', 'hold', 'density', 'persistence'}
  }

templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.histogram(
        vlen=${vlen},
        spectra_per_frame=${spectra_per_frame},
        outputs=${outputs},
        vector_rate=${vector_rate},
        levels=${levels},
        ref_level=${ref_level},
        range_db=${range_db},
        rise=${rise},
        decay=${decay},
        live_time=${live_time},
        hold_decay=${hold_decay},
        device=${device},
        qs=${qs},
    )
  callbacks:
  - set_spectra_per_frame(${spectra_per_frame})
  - set_ref_level(${ref_level})
  - set_range_db(${range_db})
  - set_rise(${rise})
  - set_decay(${decay})
  - set_live_time(${live_time})
  - set_hold_decay(${hold_decay})

documentation: |
  The display stage on any vectors of dB levels, also from stock blocks.

  Outputs names the ports, in order: max, min, mean, live, hold (one row), density, persistence (Levels rows).

  Vectors per Second gives rise and decay their time; with None, a frame lasts 1/30 s.

file_format: 1

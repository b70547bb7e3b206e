# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_histogram
label: Afterglow Histogram (numbered ports)
category: '[Afterglow (older flowgraphs)]'
flags: [python]
parameters:
- {id: vlen, label: Vector Length, dtype: int, default: '1024'}
- {id: spectra_per_frame, label: Spectra per Frame, dtype: int, default: '64'}
- {id: outputs, label: Outputs, dtype: raw, default: '(''density'',)'}
- {id: ref_level, label: Reference Level (dB), dtype: real, category: Levels, hide: part, default: '0'}
- {id: range_db, label: Range (dB), dtype: real, category: Levels, hide: part, default: '120'}
- {id: vector_rate, label: Vectors per Second, dtype: raw, category: Display, hide: part, default: None}
- {id: levels, label: Levels, dtype: int, category: Display, hide: part, default: '128'}
- {id: rise, label: Rise (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: decay, label: Decay (s), dtype: real, category: Display, hide: part, default: '1'}
- {id: live_time, label: Live Average (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: hold_decay, label: Hold Decay (dB/s), dtype: real, category: Display, hide: part, default: '0'}
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
- id: qs
  label: Work-group Side (QS)
  dtype: int
  options: ['0', '4', '8', '16', '32']
  option_labels: [Tuned, '4', '8', '16', '32']
  category: Advanced
  hide: part
  default: '0'
inputs:
- {domain: stream, dtype: float, vlen: '${ vlen }'}
outputs:
- {domain: stream, hide: '${ len(outputs) <= 0 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[0:1]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[0:1]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 1 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[1:2]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[1:2]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 2 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[2:3]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[2:3]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 3 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[3:4]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[3:4]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 4 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[4:5]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[4:5]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 5 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[5:6]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[5:6]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 6 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[6:7]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[6:7]), 1) }'}
- {domain: stream, hide: '${ len(outputs) <= 7 }', dtype: '${ {''max'': ''float'', ''min'': ''float'', ''mean'': ''float'', ''live'': ''float'', ''hold'': ''float'', ''density'': ''float'', ''persistence'': ''float'', ''kurtosis'': ''float''}.get(''''.join(outputs[7:8]), ''float'') }', vlen: '${ {''max'': vlen, ''min'': vlen, ''mean'': vlen, ''live'': vlen, ''hold'': vlen, ''density'': vlen * levels, ''persistence'': vlen * levels, ''kurtosis'': vlen}.get(''''.join(outputs[7:8]), 1) }'}
asserts:
- ${ 1 <= levels <= 1024 }
- ${ -1000 <= ref_level <= 1000 }
- ${ 0.1 <= range_db <= 1000 }
- ${ spectra_per_frame is None or 1 <= spectra_per_frame <= 2147483647 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ live_time > 0 }
- ${ 0 <= hold_decay <= 1000000000 }
- ${ 1 <= vlen <= 1048576 }
- ${ vector_rate is None or vector_rate > 0 }
- ${ qs in (0, 4, 8, 16, 32) }
- ${ not isinstance(outputs, str) and set(outputs) <= set(('max', 'min', 'mean', 'live', 'hold', 'density', 'persistence', 'kurtosis')) }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.histogram(
        vlen=${vlen},
        spectra_per_frame=${spectra_per_frame},
        outputs=${outputs or None},
        ref_level=${ref_level},
        range_db=${range_db},
        vector_rate=${vector_rate or None},
        levels=${levels},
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
  - set_vector_rate(${vector_rate or None})
  - set_rise(${rise})
  - set_decay(${decay})
  - set_live_time(${live_time})
  - set_hold_decay(${hold_decay})
documentation: |
  The analyzer's statistics of any vectors of dB levels, also from stock blocks.

  Each output gives one vector a frame.
  max, min, mean, live, hold: a level in dB for each bin.
  kurtosis: a ratio for each bin, 1 for noise.
  density, persistence: Levels rows of bins, the weakest row first.

  Outputs names the ports, in order.

  Vector Length: Levels in a vector.
  Spectra per Frame: How many spectra a frame sums up. None or empty: 1/30 s of signal, and longer above 65536 bins.
  Reference Level (dB): The histogram's top.
  Range (dB): The histogram's height.
  Vectors per Second: Vectors per second of signal. None or empty: 30 frames a second.
  Levels: The histogram's rows.
  Rise (s): Seconds of signal in which persistence builds.
  Decay (s): Seconds of signal in which persistence fades.
  Live Average (s): The time constant of the live trace.
  Hold Decay (dB/s): How fast the hold falls, in dB/s.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
  Work-group Side (QS): Counts the histogram in QS x QS work-groups; 0 is the tuned choice.
file_format: 1

# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_frame_sink
label: Afterglow Frame Sink
category: '[Afterglow]'
flags: [python]
parameters:
- id: input_type
  label: Input Type
  dtype: enum
  options: ['''cf32''', '''sc16''', '''sc8''', '''cu8''', '''f32''']
  option_labels: [cf32, sc16, sc8, cu8, f32]
  option_attributes:
    port: [complex, sc16, sc8, sc8, float]
  hide: part
  default: '''cf32'''
- {id: samp_rate, label: Sample Rate, dtype: real, default: samp_rate}
- {id: center_freq, label: Center Frequency (Hz), dtype: real, default: '0'}
- id: fft_size
  label: FFT Size
  dtype: int
  options: ['64', '128', '256', '512', '1024', '2048', '4096', '8192', '16384', '32768', '65536', '131072', '262144', '524288', '1048576']
  default: '1024'
- {id: title, label: Title, dtype: string, default: '', hide: part}
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}
- id: window
  label: Window
  dtype: raw
  options: ['''blackman-harris''', '''hann''', '''hamming''', '''blackman''', '''rectangular''', '''flat-top''', '''kaiser''']
  option_labels: [blackman-harris, hann, hamming, blackman, rectangular, flat-top, kaiser]
  category: Spectrum
  hide: part
  default: '''blackman-harris'''
- {id: window_length, label: Window Length, dtype: raw, category: Spectrum, hide: part, default: None}
- id: overlap
  label: Overlap
  dtype: real
  options: ['0', '0.5', '0.75', '0.9']
  category: Spectrum
  default: '0.5'
- {id: kaiser_beta, label: Kaiser Beta, dtype: real, category: Spectrum, hide: '${ ''part'' if str(window) == ''kaiser'' else ''all'' }', default: '6.76'}
- {id: pfb_taps, label: Filter Bank Taps, dtype: int, category: Spectrum, hide: part, default: '1'}
- id: one_sided
  label: One-sided
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Spectrum
  hide: part
  default: 'False'
- {id: zoom_center, label: Zoom Center (Hz), dtype: raw, category: Spectrum, hide: part, default: None}
- {id: zoom_span, label: Zoom Span (Hz), dtype: raw, category: Spectrum, hide: part, default: None}
- id: unit
  label: Unit
  dtype: enum
  options: ['''dBFS''', '''dBFS/Hz''', '''dBm''', '''dBm/Hz''', '''dB''']
  option_labels: [dBFS, dBFS/Hz, dBm, dBm/Hz, dB]
  category: Levels
  hide: part
  default: '''dBFS'''
- {id: offset_db, label: Calibration (dB), dtype: real, category: Levels, hide: part, default: '0'}
- {id: calibration, label: Calibration Table, dtype: raw, category: Levels, hide: part, default: None}
- {id: calibration_file, label: Calibration File, dtype: file_open, category: Levels, hide: part, default: ''}
- {id: ref_level, label: Reference Level (dB), dtype: real, category: Levels, hide: part, default: '0'}
- {id: range_db, label: Range (dB), dtype: real, category: Levels, hide: part, default: '120'}
- id: colormap
  label: Colour Map
  dtype: enum
  options: ['''afterglow''', '''magma''', '''inferno''', '''viridis''', '''plasma''', '''cividis''', '''gray''']
  option_labels: [afterglow, magma, inferno, viridis, plasma, cividis, gray]
  category: Display
  hide: part
  default: '''afterglow'''
- {id: waterfall_span, label: Waterfall Span (s), dtype: raw, category: Display, hide: part, default: None}
- {id: waterfall_rows, label: Waterfall Rows Kept, dtype: int, category: Display, hide: part, default: '8192'}
- {id: intensity, label: Intensity, dtype: real, category: Display, hide: part, default: '1'}
- id: controls
  label: Show Controls
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Display
  hide: part
  default: 'True'
- {id: band_plan, label: Band Plan, dtype: file_open, default: '', category: Display, hide: part}
- id: own_window
  label: Own Window
  dtype: bool
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  category: Display
  hide: part
  default: 'False'
- {id: levels, label: Levels, dtype: int, category: Display, hide: part, default: '128'}
- {id: spectra_per_frame, label: Spectra per Frame, dtype: raw, category: Display, hide: part, default: None}
- {id: rise, label: Rise (s), dtype: real, category: Display, hide: part, default: '0.1'}
- {id: decay, label: Decay (s), dtype: real, category: Display, hide: part, default: '1'}
- id: follow_tags
  label: Follow Tags
  dtype: enum
  options: ['''auto''', 'True', 'False']
  option_labels: [auto, 'True', 'False']
  category: Stream
  hide: part
  default: '''auto'''
inputs:
- {domain: stream, dtype: float, vlen: '${ (5 + min(levels, 16777216 // (fft_size // 2 if one_sided and zoom_span is None else fft_size))) * (fft_size // 2 if one_sided and zoom_span is None else fft_size) }'}
outputs:
- {domain: message, id: freq, optional: true}
asserts:
- ${ 1 <= levels <= 1024 }
- ${ -1000 <= ref_level <= 1000 }
- ${ 0.1 <= range_db <= 1000 }
- ${ spectra_per_frame is None or 1 <= spectra_per_frame <= 2147483647 }
- ${ rise > 0 }
- ${ decay > 0 }
- ${ samp_rate > 0 }
- ${ fft_size in (64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576) }
- ${ window_length is None or 1 <= window_length <= 1048576 }
- ${ 0 <= overlap < 1 }
- ${ -1000 <= offset_db <= 1000 }
- ${ 0 <= kaiser_beta <= 40 }
- ${ 1 <= pfb_taps <= 16 }
- ${ zoom_span is None or zoom_span > 0 }
- ${ waterfall_span is None or 1e-05 <= waterfall_span <= 1000000 }
- ${ 1 <= waterfall_rows <= 65536 }
- ${ 0.1 <= intensity <= 10 }
- ${ window_length is None or window_length <= fft_size }
- ${ not one_sided or input_type.port == 'float' }
templates:
  imports: |-
    from PyQt5 import Qt
    from gnuradio import afterglow
  make: |-
    <% win = 'self._%s_win' % id %>afterglow.frame_sink(
        input_type=${input_type},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        fft_size=${fft_size},
        title=${title},
        window=${window or None},
        window_length=${window_length or None},
        overlap=${overlap},
        kaiser_beta=${kaiser_beta},
        pfb_taps=${pfb_taps},
        one_sided=${one_sided},
        zoom_center=${zoom_center or None},
        zoom_span=${zoom_span or None},
        unit=${unit},
        offset_db=${offset_db},
        calibration=(${calibration_file if calibration_file() else calibration or None}),
        ref_level=${ref_level},
        range_db=${range_db},
        colormap=${colormap},
        waterfall_span=${waterfall_span or None},
        waterfall_rows=${waterfall_rows},
        intensity=${intensity},
        controls=${controls},
        band_plan=${band_plan},
        own_window=${own_window} or not isinstance(self, Qt.QWidget),
        levels=${levels},
        spectra_per_frame=${spectra_per_frame or None},
        rise=${rise},
        decay=${decay},
        follow_tags=${follow_tags},
    )
    ${win} = self.${id}.widget
    % if not own_window():
    if isinstance(self, Qt.QWidget):
        ${(gui_hint() % win).strip().replace('\n', '\n    ')}
    % endif
  callbacks:
  - set_title(${title})
  - set_colormap(${colormap})
  - set_waterfall_span(${waterfall_span or None})
  - set_intensity(${intensity})
  - set_controls(${controls})
  - set_band_plan(${band_plan})
documentation: |
  The live window, for frames that an Afterglow Analyzer made elsewhere. Give it that analyzer's settings.

  Each input vector is one frame: max, min, mean, live, hold and persistence, end to end.

  Input Type: The type of a sample.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  FFT Size: The number of bins; one_sided keeps half.
  Title: A caption.
  Window: The FFT's window.
  Window Length: Samples in a window, which is zero-padded to the FFT size. None or empty: the FFT size.
  Overlap: The share of a window that the next repeats.
  Kaiser Beta: The kaiser window's shape: 20 keeps leakage under -140 dB.
  Filter Bank Taps: With more than 1, a polyphase filter bank, whose bins have steep sides.
  One-sided: For real input: bins from 0 Hz up, where a full-scale sine reads 0 dBFS.
  Zoom Center (Hz): The zoom's absolute frequency. None or empty: the centre frequency.
  Zoom Span (Hz): Down-converts, so that the bins cover at least this and at most twice it. None or empty: no zoom.
  Unit: The unit of every level.
  Calibration (dB): A calibration, added to every level.
  Calibration Table: (frequency, dB) points, added to each bin by its frequency. None or empty: none.
  Reference Level (dB): The histogram's top.
  Range (dB): The histogram's height.
  Colour Map: The colours of both plots.
  Waterfall Span (s): Seconds that the waterfall shows. None or empty: 1 s, or 200 spectra if that is longer.
  Waterfall Rows Kept: Rows kept as they came. Older ones are merged, and all take 256 MiB at most.
  Intensity: Above 1, rare signals take the colours of more frequent ones.
  Show Controls: With False, the window has only its plots.
  Band Plan: A CSV file of bands to label, in gqrx's form. Empty: none.
  Own Window: Opens a window by itself, also in a program that does not use Qt.
  Levels: The histogram's rows.
  Spectra per Frame: How many spectra a frame sums up. None or empty: 1/30 s of signal, and longer above 65536 bins.
  Rise (s): Seconds of signal in which persistence builds.
  Decay (s): Seconds of signal in which persistence fades.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
file_format: 1

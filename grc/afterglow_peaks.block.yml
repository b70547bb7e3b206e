# Written by scripts/generate from the settings' declarations. Do not edit.
id: afterglow_peaks
label: Afterglow Peaks
category: '[Afterglow]'
flags: [python]
parameters:
- {id: vlen, label: Vector Length, dtype: int, default: '1024'}
- {id: max_peaks, label: Most Peaks, dtype: int, default: '10'}
- {id: within_db, label: Within (dB of the max), dtype: real, default: '60'}
- {id: floor_db, label: Floor (dB), dtype: real, default: '-200'}
- {id: spacing, label: Least Spacing (bins), dtype: int, default: '1'}
- {id: samp_rate, label: Sample Rate, dtype: real, default: samp_rate}
- {id: center_freq, label: Center Frequency (Hz), dtype: real, default: '0'}
- id: window
  label: Window
  dtype: raw
  options: ['''blackman-harris''', '''hann''', '''hamming''', '''blackman''', '''rectangular''', '''flat-top''', '''kaiser''']
  option_labels: [blackman-harris, hann, hamming, blackman, rectangular, flat-top, kaiser]
  category: Spectrum
  hide: part
  default: '''blackman-harris'''
- {id: window_length, label: Window Length, dtype: raw, category: Spectrum, hide: part, default: None}
- {id: kaiser_beta, label: Kaiser Beta, dtype: real, category: Spectrum, hide: '${ ''part'' if str(window) == ''kaiser'' else ''all'' }', default: '6.76'}
- {id: pfb_taps, label: Filter Bank Taps, dtype: int, category: Spectrum, hide: part, default: '1'}
- id: follow_tags
  label: Follow Tags
  dtype: enum
  options: ['''auto''', 'True', 'False']
  option_labels: [auto, 'True', 'False']
  category: Stream
  hide: part
  default: '''auto'''
- {id: device, label: OpenCL Device, dtype: string, default: '', category: Advanced, hide: part}
inputs:
- {domain: stream, dtype: float, vlen: '${ vlen }'}
outputs:
- {domain: message, id: peaks, optional: true}
asserts:
- ${ 1 <= vlen <= 4194304 }
- ${ 1 <= max_peaks <= 1024 }
- ${ 0 <= within_db <= 1000000 }
- ${ -1000000 <= floor_db <= 1000000 }
- ${ 1 <= spacing <= 4194304 }
- ${ samp_rate > 0 }
- ${ window_length is None or 1 <= window_length <= 4194304 }
- ${ 0 <= kaiser_beta <= 40 }
- ${ 1 <= pfb_taps <= 16 }
- ${ window_length is None or window_length <= vlen }
templates:
  imports: from gnuradio import afterglow
  make: |-
    afterglow.peaks(
        vlen=${vlen},
        max_peaks=${max_peaks},
        within_db=${within_db},
        floor_db=${floor_db},
        spacing=${spacing},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        window=${window or None},
        window_length=${window_length or None},
        kaiser_beta=${kaiser_beta},
        pfb_taps=${pfb_taps},
        follow_tags=${follow_tags},
        device=${device},
    )
  callbacks:
  - set_within_db(${within_db})
  - set_floor_db(${floor_db})
  - set_spacing(${spacing})
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
documentation: |
  Lists the strongest local maxima of each vector of dB levels, as a dictionary: item, and the vectors bin, freq_hz and db, strongest first.

  Window and Window Length are those that made the spectra. They place a tone between bins.

  Vector Length: Bins in a vector, ascending in frequency.
  Most Peaks: The most to report.
  Within (dB of the max): How far under the vector's max a peak may be.
  Floor (dB): The least level of a peak.
  Least Spacing (bins): Of two peaks fewer bins apart than this, the stronger stays, and of equal ones the lower.
  Sample Rate: Samples per second.
  Center Frequency (Hz): The centre frequency in Hz.
  Window: The one that made the spectra, by name or as taps.
  Window Length: Samples in a window, which is zero-padded to the FFT size. None or empty: the FFT size.
  Kaiser Beta: The kaiser window's shape: 20 keeps leakage under -140 dB.
  Filter Bank Taps: Those of the filter bank that made the spectra.
  Follow Tags: Whether rx_rate and rx_freq tags override the block's own values.
  OpenCL Device: Where the kernels run. Empty: AFTERGLOW_DEVICE, or the best.
file_format: 1

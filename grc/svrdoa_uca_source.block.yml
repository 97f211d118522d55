id: svrdoa_uca_source
label: Array Simulator
category: '[SVR DOA]'
flags: [python]

parameters:
- id: array
  label: Array
  dtype: raw
  default: svrdoa.Array.uca(5, 0.2)
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: 433.92e6
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: azimuth
  label: Azimuth (deg)
  dtype: real_vector
  default: '60'
- id: elevation
  label: Elevation (deg)
  dtype: real_vector
  default: '0'
- id: snr_db
  label: SNR (dB)
  dtype: real_vector
  default: '20'
- id: signal
  label: Signal
  dtype: raw
  default: "'noise'"
  options: ["'noise'", "'tone'"]
  option_labels: [Noise-like, Tone]
  hide: part
- id: tone_offset
  label: Tone Offset (Hz)
  dtype: raw
  default: None
  hide: part
- id: azimuth_rate
  label: Azimuth Rate (deg/s)
  dtype: real_vector
  default: '0'
  hide: ${ 'none' if any(azimuth_rate) else 'part' }
- id: elevation_rate
  label: Elevation Rate (deg/s)
  dtype: real_vector
  default: '0'
  hide: ${ 'none' if any(elevation_rate) else 'part' }
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part
- id: echo
  label: Echo Amplitude
  category: Echo
  dtype: real_vector
  default: '0'
  hide: ${ 'none' if any(echo) else 'part' }
- id: echo_azimuth
  label: Echo Azimuth (deg)
  category: Echo
  dtype: real_vector
  default: '150'
  hide: ${ 'none' if any(echo) else 'part' }
- id: echo_elevation
  label: Echo Elevation (deg)
  category: Echo
  dtype: real_vector
  default: '0'
  hide: part
- id: echo_phase
  label: Echo Phase (deg)
  category: Echo
  dtype: real_vector
  default: '0'
  hide: part
- id: gain_db
  label: Gain Error (dB)
  category: Faults
  dtype: raw
  default: '0'
  hide: ${ 'part' if str(gain_db) == '0' else 'none' }
- id: phase_deg
  label: Phase Error (deg)
  category: Faults
  dtype: raw
  default: '0'
  hide: ${ 'part' if str(phase_deg) == '0' else 'none' }
- id: position_m
  label: Position Error (m)
  category: Faults
  dtype: raw
  default: '0'
  hide: ${ 'part' if str(position_m) == '0' else 'none' }
- id: coupling
  label: Coupling
  category: Faults
  dtype: raw
  default: '0'
  hide: ${ 'part' if str(coupling) == '0' else 'none' }
- id: pattern
  label: Pattern Ripple
  category: Faults
  dtype: raw
  default: '0'
  hide: ${ 'part' if str(pattern) == '0' else 'none' }
- id: dead
  label: Dead Channels
  category: Faults
  dtype: int_vector
  default: '[]'
  hide: ${ 'none' if dead else 'part' }
- id: fault_seed
  label: Seed of the Faults
  category: Faults
  dtype: int
  default: '0'
  hide: part

outputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ getattr(array, 'elements', 64) }
  optional: ${ not hasattr(array, 'elements') }

asserts:
- ${ frequency > 0 }
- ${ sample_rate > 0 }
- ${ all(-90 <= each <= 90 for each in elevation) }
- ${ all(each >= 0 for each in echo) }
- ${ all(-90 <= each <= 90 for each in echo_elevation) }
- ${ seed >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.uca_source(
        ${array}, ${frequency}, sample_rate=${sample_rate}, seed=${seed},
        azimuth=${azimuth}, elevation=${elevation}, snr_db=${snr_db},
        signal=${signal}, tone_offset=${tone_offset},
        azimuth_rate=${azimuth_rate}, elevation_rate=${elevation_rate},
        echo=${echo}, echo_azimuth=${echo_azimuth}, echo_elevation=${echo_elevation}, echo_phase=${echo_phase},
        faults=svrdoa.Faults(${gain_db}, ${phase_deg}, ${position_m}, ${coupling}, ${pattern}, ${dead}, ${fault_seed}))
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_faults(svrdoa.Faults(${gain_db}, ${phase_deg}, ${position_m}, ${coupling}, ${pattern}, ${dead}, ${fault_seed}))
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_array(${array}, ${frequency})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.update(**{'sample_rate': ${sample_rate}, 'azimuth': ${azimuth}, 'elevation': ${elevation},
    'snr_db': ${snr_db}, 'signal': ${signal}, 'tone_offset': ${tone_offset},
    'azimuth_rate': ${azimuth_rate}, 'elevation_rate': ${elevation_rate},
    'echo': ${echo}, 'echo_azimuth': ${echo_azimuth}, 'echo_elevation': ${echo_elevation}, 'echo_phase': ${echo_phase}})

documentation: |-
  Simulates far sources on any array, in white noise of power 1. There is one output per element.

  Array is the ID of an Antenna Array. Azimuth is counter-clockwise from +x, and elevation is up from the horizon, from -90 to 90. The SNR is per element.

  For several sources give lists, such as [60, 200]. A single value holds for all of them. Tones with the same offset are coherent; None gives each its own.

  The echo is a reflection of the first source. Its amplitude is relative to that source's, and 0 is none. Lists give several echoes.

  Faults make the array imperfect. A number is an RMS size, from which each element's value is drawn; a list gives the values themselves. Coupling is its magnitude between neighbours.

  Everything but the seed and the number of elements can change while it runs. It runs as fast as it can: put a Throttle on one output to slow it.

file_format: 1

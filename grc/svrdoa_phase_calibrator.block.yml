id: svrdoa_phase_calibrator
label: Phase Calibrator
category: '[SVR DOA]'
flags: [python]

parameters:
- id: array
  label: Array
  dtype: raw
  default: svrdoa.Array.uca(4, 0.2)
- id: path
  label: Start From File
  dtype: file_open
- id: azimuth
  label: Source Azimuth (deg)
  dtype: raw
  default: None
- id: elevation
  label: Source Elevation (deg)
  dtype: real
  default: '0'
  hide: part
- id: at_start
  label: Measure at Start
  dtype: bool
  default: 'True'
  hide: ${ 'part' if at_start else 'none' }
- id: samples
  label: Samples
  dtype: int
  default: '65536'
  hide: part
- id: save_as
  label: Save As
  dtype: file_save
  hide: part
- id: repeatable
  label: Phases Repeat
  dtype: bool
  default: 'False'
  hide: part
- id: splitter
  label: Surely a Splitter
  dtype: bool
  default: 'False'
  hide: part

inputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ getattr(array, 'elements', 64) }
  optional: ${ not hasattr(array, 'elements') }
- {id: calibrate, domain: message, optional: true}

outputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ getattr(array, 'elements', 64) }
  optional: ${ not hasattr(array, 'elements') }

asserts:
- ${ 512 <= samples <= 4194304 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.phase_calibrator(
        ${array}.elements, ${path} or None, array=${array}, azimuth=${azimuth},
        elevation=${elevation}, samples=${samples}, save_as=${save_as} or None,
        repeatable=${repeatable}, splitter=${splitter}, at_start=${at_start})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_direction(${azimuth}, ${elevation})

documentation: |-
  Undoes each channel's gain, phase and delay. Without a file it measures the first samples, unless Measure at Start is off. Any message on the calibrate port makes it measure again.

  Source Azimuth: None for one signal through a splitter, or else the direction of a source on the air.

  While it measures, and once a retune or a restart has made the calibration stale, it gives zeros and logs why. Phases Repeat says that the receiver has the same phases whenever it is at one frequency.

  Without an azimuth it refuses a signal whose phases are those of a wave on the array, unless Surely a Splitter is set.

file_format: 1

id: svrdoa_recording_source
label: Recording Source
category: '[SVR DOA]'
flags: [python]

parameters:
- id: path
  label: Recording
  dtype: file_open
- id: channels
  label: Channels
  dtype: int
  default: '5'
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'

outputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ channels or 64 }
  optional: ${ not channels }

asserts:
- ${ 1 <= channels <= 64 }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.recording_source(${path}, ${channels}, ${repeat})

documentation: |-
  Plays a SigMF recording, collection or archive, or a folder of .iqf frames. The frequency, the sample rate and the time go on as tags. Calibration captures are left out.

  It runs as fast as it can: put a Throttle on one output to slow it.

file_format: 1

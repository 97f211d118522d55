id: svrdoa_recording_sink
label: Recording Sink
category: '[SVR DOA]'
flags: [python]

parameters:
- id: path
  label: Recording
  dtype: file_save
- id: array
  label: Array
  dtype: raw
  default: svrdoa.Array.kraken(0.2)
- id: datatype
  label: Datatype
  dtype: enum
  default: cf32_le
  options: [cf32_le, ci16_le, cu8]
- id: heading
  label: Heading (deg)
  dtype: raw
  default: None
  hide: part
- id: gpsd
  label: gpsd Address
  dtype: string
  default: ''
  hide: ${ 'none' if gpsd else 'part' }
- id: sample_rate
  label: Sample Rate If Untagged
  dtype: raw
  default: None
  hide: part
- id: frequency
  label: Frequency If Untagged
  dtype: raw
  default: None
  hide: part

inputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ getattr(array, 'elements', 64) }
  optional: ${ not hasattr(array, 'elements') }

asserts:
- ${ len(path) > 0 }

templates:
  imports: from gnuradio import svrdoa
  make: >-
    svrdoa.recording_sink(${path}, ${array}, ${sample_rate}, ${frequency},
    datatype='${datatype}', heading=${heading}, gpsd=${gpsd} or None)

documentation: |-
  Writes the channels as one SigMF recording, with the array's geometry. A retune or a gap starts a new capture. With gpsd's address, such as 127.0.0.1:2947, it also holds the track of a drive.

  It never replaces a recording: the flowgraph does not start if the name is taken. Integer datatypes clip at a full scale of 1.

file_format: 1

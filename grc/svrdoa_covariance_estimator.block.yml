id: svrdoa_covariance_estimator
label: Covariance Estimator
category: '[SVR DOA]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '5'
- id: snapshots
  label: Snapshots
  dtype: int
  default: '1024'
- id: overlap
  label: Overlap
  dtype: int
  default: '0'
  hide: ${ 'none' if overlap else 'part' }
- id: background
  label: Background Recording
  dtype: file_open
  hide: ${ 'none' if background else 'part' }

inputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ channels or 64 }
  optional: ${ not channels }

outputs:
- domain: stream
  dtype: complex
  vlen: ${ channels * channels }

asserts:
- ${ 2 <= channels <= 64 }
- ${ snapshots >= 1 }
- ${ 0 <= overlap < snapshots }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.covariance_estimator(${channels}, ${snapshots}, ${overlap}, background=${background} or None)
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_window(${snapshots}, ${overlap})

documentation: |-
  Gives one covariance matrix per window. Item i * N + j is the mean of x_i conj(x_j).

  Channels: with an Antenna Array called array, type array.elements.

  Snapshots: the samples in a window, from 1 to millions. Four times as many halve the error that noise causes.

  Overlap: the samples that each window shares with the one before.

  A window starts afresh at a retune or a gap. The snapshot count, the frequency and the time go on as tags.

  Background Recording: the receiver without the signal. Its noise and steady spurs are then no sources.

file_format: 1

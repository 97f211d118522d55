id: svrdoa_wideband_covariances
label: Wideband Covariances
category: '[SVR DOA]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '5'
- id: bins
  label: Bins
  dtype: int
  default: '64'
- id: snapshots
  label: Snapshots
  dtype: int
  default: '0'
  hide: ${ 'none' if snapshots else 'part' }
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
  vlen: ${ bins * channels * channels }

asserts:
- ${ 2 <= channels <= 64 }
- ${ 64 <= bins <= 65536 and bins & (bins - 1) == 0 }
- ${ snapshots == 0 or snapshots >= 4 * bins }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.wideband_covariances(${channels}, ${bins}, ${snapshots} or None, background=${background} or None)
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_snapshots(${snapshots} or None)

documentation: |-
  Splits a wide signal into frequency bins, and gives a covariance matrix for each bin in every window. Connect it to a Wideband Estimator with the same number of bins.

  Channels: with an Antenna Array called array, type array.elements.

  Bins: a power of two, at least 16 times the samples that a wave takes to cross the array.

  Snapshots: the samples in a window, at least 4 times the bins. 0 chooses 32 times the bins.

  The stream needs an rx_rate tag. If its source sets none, put a Channel Selector with the sample rate before this block.

  Background Recording: the receiver without the signal. Its noise and steady spurs are then no sources.

file_format: 1

id: svrdoa_beamformer
label: Beamformer
category: '[SVR DOA]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: model
- id: method
  label: Method
  dtype: enum
  default: mvdr
  options: [mvdr, delay-and-sum]
  option_labels: [Robust MVDR, Delay and sum]
- id: azimuth
  label: 'Azimuth (None: follow)'
  dtype: raw
  default: None
- id: elevation
  label: 'Elevation (None: any)'
  dtype: raw
  default: None
  hide: part
- id: track
  label: 'Track (0: strongest)'
  dtype: int
  default: '0'
  hide: ${ 'none' if azimuth is None else 'part' }
- id: snapshots
  label: Snapshots
  dtype: int
  default: '0'
  hide: ${ 'none' if snapshots else 'part' }
- id: frequency
  label: 'Frequency (0: from tags)'
  dtype: real
  default: '0'
  hide: part

inputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ getattr(model, 'elements', 64) }
  optional: ${ not hasattr(model, 'elements') }
- {id: doa, domain: message, optional: true}

outputs:
- {label: beam, domain: stream, dtype: complex}

asserts:
- ${ min(track, snapshots, frequency) >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.beamformer(
        ${model}, ${azimuth}, ${elevation}, track=${track} or None, method='${method}',
        snapshots=${snapshots} or None, frequency=${frequency} or None)
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_model(${model}, strict=False)
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_target(${azimuth}, ${elevation}, ${track})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_snapshots(${snapshots})
  - >-
    with svrdoa.companion.refusals_logged(): ${frequency} and self.${id}.set_frequency(${frequency})

documentation: |-
  Combines the channels into the signal from one direction, for any demodulator. Put it after a Channel Selector, and after the Phase Calibrator if there is one.

  With an azimuth it points there. Otherwise it follows a track of the doa port: the one with the given number, or the strongest. With nothing on that port it finds the strongest source itself.

  Robust MVDR puts nulls on the other sources, and does not cancel the wanted one when the array or the azimuth is a few degrees off. Delay and sum only lowers the noise.

  Snapshots: the samples from one set of weights to the next. 0 chooses about 20 ms, by which the output is late.

  After a stock filter that shifts the band, give the frequency here, since it leaves the tag stale.

file_format: 1

id: svrdoa_band_scanner
label: Band Scanner
category: '[SVR DOA]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: model
- id: bins
  label: Bins
  dtype: int
  default: '1024'
- id: snapshots
  label: Transforms per Window
  dtype: int
  default: '64'
- id: sample_rate
  label: 'Sample Rate (0: from tags)'
  dtype: real
  default: '0'
  hide: part
- id: squelch
  label: 'Squelch (dB, or None)'
  dtype: raw
  default: None
  hide: part
- id: background
  label: Background Recording
  dtype: file_open
  hide: ${ 'none' if background else 'part' }

inputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ getattr(model, 'elements', 64) }
  optional: ${ not hasattr(model, 'elements') }

outputs:
- {label: power, domain: stream, dtype: float, vlen: '${ bins }', optional: true}
- {label: azimuth, domain: stream, dtype: float, vlen: '${ bins }', optional: true}
- {label: elevation, domain: stream, dtype: float, vlen: '${ bins }', optional: true}
- {id: doa, domain: message, optional: true}
- {id: emitters, domain: message, optional: true}

asserts:
- ${ 64 <= bins <= 65536 and bins & (bins - 1) == 0 }
- ${ 4 <= snapshots <= 100000 }
- ${ sample_rate >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.band_scanner(
        ${model}, ${sample_rate} or None, ${bins}, ${snapshots},
        squelch=${squelch}, background=${background} or None)
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_squelch(${squelch})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_model(${model})
  - >-
    with svrdoa.companion.refusals_logged(): ${sample_rate} and self.${id}.set_sample_rate(${sample_rate})

documentation: |-
  Finds a direction for every bin of the band, and groups the bins into emitters. Model is the ID of an SVR-CFA Model.

  Each window gives a vector on each stream, from the lowest frequency on. An angle is NaN where there is no signal.

  Once a second the emitters port carries all that were seen so far, each with its frequency, bandwidth, power, angles, and first and last time. The doa port carries a message for each that was heard in that second. Either can feed a Geotagger.

  Squelch: a signal with a lower SNR counts as none. Background Recording: the receiver without the signal. Its noise and steady spurs are then no sources.

file_format: 1

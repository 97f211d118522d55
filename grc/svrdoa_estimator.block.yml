id: svrdoa_estimator
label: DOA Estimator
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
  default: svr_cfa_doa
  options: [svr_cfa_doa, music_doa]
  option_labels: [SVR-CFA, MUSIC]
- id: sources
  label: Sources
  dtype: raw
  default: '1'
  options: ['1', '2', '3', "'auto'"]
  option_labels: [The strongest, '2', '3', Count them]
  hide: ${ 'part' if sources == 1 else 'none' }
- id: snapshots
  label: Snapshots If Untagged
  dtype: real
  default: '8'
  hide: part
- id: squelch
  label: 'Squelch (dB, or None)'
  dtype: raw
  default: None
  hide: part

inputs:
- domain: stream
  dtype: complex
  vlen: ${ model.elements ** 2 }

outputs:
- {label: records, domain: stream, dtype: byte, vlen: '${ svrdoa.RECORD_DTYPE.itemsize }'}

asserts:
- ${ sources == 'auto' or (isinstance(sources, int) and sources >= 1) }
- ${ snapshots >= 1 }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.${method}(${model}, snapshots=${snapshots}, records=True, squelch=${squelch}, sources=${sources})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_sources(${sources})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_squelch(${squelch})
  - |-
    % if method == 'music_doa':
    with svrdoa.companion.refusals_logged(): self.${id}.set_array(${model}, ${model}.frequency, strict=False)
    % else:
    with svrdoa.companion.refusals_logged(): self.${id}.set_model(${model}, strict=False)
    % endif

documentation: |-
  Turns each covariance matrix into a record: a direction with its error bars, its time and its frequency. Connect it to a Tracker.

  Model is the ID of an SVR-CFA Model.

  Sources: how many to find in each window, or 'auto' to count them. Each gets a record of its own.

  Squelch: a signal with a lower SNR counts as none.

file_format: 1

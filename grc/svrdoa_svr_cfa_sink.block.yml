id: svrdoa_svr_cfa_sink
label: SVR-CFA Sink
category: '[SVR DOA]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: model
- id: message_rate
  label: Messages per Second
  dtype: real
  default: '10'
  hide: part
- id: squelch
  label: 'Squelch (dB, or None)'
  dtype: raw
  default: None
  hide: part

inputs:
- domain: stream
  dtype: float
  vlen: ${ model.feature_size }

outputs:
- {label: azimuth, domain: stream, dtype: float, optional: true}
- {label: elevation, domain: stream, dtype: float, optional: true}
- {id: doa, domain: message, optional: true}

asserts:
- ${ message_rate >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.svr_cfa_sink(${model}, ${message_rate}, squelch=${squelch})
    svrdoa.companion.fill_gaps(self, self.${id}, [0])
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_squelch(${squelch})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_model(${model})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_message_rate(${message_rate})

documentation: |-
  Finds the azimuth by support vector regression, and the elevation in closed form.

  Model is the one that Phase Features has.

  The streams carry each window's angles in degrees, and NaN where there was no signal. A source straight overhead has no azimuth.

  The doa message sums up the windows since the last one, with error bars.

  Squelch: a signal with a lower SNR counts as none.

file_format: 1

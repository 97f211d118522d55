id: svrdoa_phase_features
label: Phase Features
category: '[SVR DOA]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: raw
  default: model
- id: snapshots
  label: Snapshots If Untagged
  dtype: real
  default: '8'
  hide: part

inputs:
- domain: stream
  dtype: complex
  vlen: ${ model.elements ** 2 }

outputs:
- domain: stream
  dtype: float
  vlen: ${ model.feature_size }

asserts:
- ${ snapshots >= 1 }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.phase_features(${model}, ${snapshots})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_model(${model}, strict=False)

documentation: |-
  Turns each covariance matrix into the feature vector that SVR-CFA Sink takes.

  Model is the ID of an SVR-CFA Model.

  A vector starts with the unwrapped phases of the pairs (0,1), (0,2), ..., (1,2), ..., divided by their norm. They depend on the azimuth alone. Eleven more values carry that norm, the SNR and the uncertainty.

  Covariance Estimator tags the number of snapshots. Snapshots If Untagged is for matrices from elsewhere.

file_format: 1

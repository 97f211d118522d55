id: variable_svrdoa_model
label: SVR-CFA Model
category: '[SVR DOA]'
flags: [show_id, python]

parameters:
- id: origin
  label: Model
  dtype: enum
  default: ideal
  options: [ideal, file]
  option_labels: [Ideal array, From a file]
- id: array
  label: Array
  dtype: raw
  default: svrdoa.Array.uca(5, 0.2)
  hide: ${ 'none' if origin == 'ideal' else 'all' }
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: 433.92e6
  hide: ${ 'none' if origin == 'ideal' else 'all' }
- id: path
  label: File
  dtype: file_open
  hide: ${ 'none' if origin == 'file' else 'all' }

value: ${ svrdoa.train(array, frequency) if origin == 'ideal' else svrdoa.Model.load(path) }

asserts:
- ${ frequency > 0 }

templates:
  imports: from gnuradio import svrdoa
  var_make: |-
    % if origin == 'ideal':
    self.${id} = ${id} = svrdoa.train(${array}, ${frequency})
    % else:
    self.${id} = ${id} = svrdoa.Model.load(${path})
    % endif
  callbacks:
  - |-
    % if origin == 'ideal':
    with svrdoa.companion.refusals_logged(): self.set_${id}(svrdoa.companion.ideal_model_anywhere(${array}, ${frequency}))
    % else:
    with svrdoa.companion.refusals_logged(): self.set_${id}(svrdoa.Model.load(${path}))
    % endif

documentation: |-
  The trained estimator. Give this variable's ID to the blocks that ask for a model.

  Ideal array: trained in a few milliseconds when the flowgraph starts. Array is the ID of an Antenna Array.

  From a file: a model of your own array, from `svrdoa train`.

  The frequency is the one to start at. An rx_freq tag on the stream moves it. While the flowgraph runs, a frequency or a radius at which the array cannot work stops the bearings, and the log says why.

file_format: 1

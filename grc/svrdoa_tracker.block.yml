id: svrdoa_tracker
label: Tracker
category: '[SVR DOA]'
flags: [python]

parameters:
- id: message_rate
  label: Reports per Second
  dtype: real
  default: '10'
- id: memory
  label: Memory (s)
  dtype: real
  default: float('inf')
  hide: part

inputs:
- {label: records, domain: stream, dtype: byte, vlen: '${ svrdoa.RECORD_DTYPE.itemsize }'}

outputs:
- {id: doa, domain: message, optional: true}
- {id: emitters, domain: message, optional: true}

asserts:
- ${ message_rate >= 0 }
- ${ memory > 0 }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.tracker(${message_rate}, ${memory})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_message_rate(${message_rate})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_memory(${memory})

documentation: |-
  Groups a DOA Estimator's records by frequency and direction into tracks. Each has a lasting number, a smoothed direction with its error, and a rate in degrees per second. For emitters that are heard together, set the estimator's Sources to 'auto'.

  At the end of each interval, doa carries a message for every track that was heard in it, the best first. The emitters port carries all the tracks so far.

  A track that has been silent for longer than the memory is forgotten.

file_format: 1

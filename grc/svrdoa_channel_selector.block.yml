id: svrdoa_channel_selector
label: Channel Selector
category: '[SVR DOA]'
flags: [python]

parameters:
- id: channels
  label: Channels
  dtype: int
  default: '5'
- id: offset
  label: Offset (Hz)
  dtype: real
  default: '0'
- id: bandwidth
  label: Bandwidth (Hz)
  dtype: real
  default: '0'
- id: sample_rate
  label: 'Sample Rate (0: from tags)'
  dtype: real
  default: '0'
  hide: part
- id: frequency
  label: 'Frequency (0: from tags)'
  dtype: real
  default: '0'
  hide: part
- id: settling
  label: Settling Time (s)
  dtype: real
  default: '0.005'
  hide: part
- id: remove_dc
  label: Remove DC
  dtype: bool
  default: 'True'
  hide: part

inputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ channels or 64 }
  optional: ${ not channels }
- {id: retune, domain: message, optional: true}

outputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ channels or 64 }
  optional: ${ not channels }

asserts:
- ${ 1 <= channels <= 64 }
- ${ bandwidth > 0 or (bandwidth == 0 and offset == 0) }
- ${ min(sample_rate, frequency, settling) >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.channel_selector(
        ${channels}, ${offset}, ${bandwidth}, ${sample_rate} or None, ${frequency} or None,
        ${settling}, ${remove_dc})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_bandwidth(${bandwidth})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_offset(${offset})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_settling(${settling})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_remove_dc(${remove_dc})
  - >-
    with svrdoa.companion.refusals_logged(): ${sample_rate} and self.${id}.set_sample_rate(${sample_rate})
  - >-
    with svrdoa.companion.refusals_logged(): ${frequency} and self.${id}.set_frequency(${frequency})

documentation: |-
  Picks one channel of the band from every antenna, and brings it to baseband, where it can be demodulated too. A bandwidth of 0 is the whole band.

  The output's rate is at least 1.25 bandwidths, and goes on as the tag rx_rate. At 2.4 MS/s a channel of 25 kHz comes out at 32 kS/s.

  The frequency and the sample rate come from the stream's tags. A value that you give here wins, which is needed after a stock filter that decimates or shifts.

  After a retune or a gap the settling time is dropped. The retune port takes a frequency, or a dictionary with any of freq, offset and bandwidth.

file_format: 1

id: svrdoa_wideband_estimator
label: Wideband Estimator
category: '[SVR DOA]'
flags: [python]

parameters:
- id: array
  label: Array or Model
  dtype: raw
  default: array
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: 433.92e6
- id: bins
  label: Bins
  dtype: int
  default: '64'
- id: sources
  label: Sources
  dtype: raw
  default: '1'
  options: ['1', '2', '3', "'auto'"]
  option_labels: [The strongest, '2', '3', Count them]
  hide: ${ 'part' if sources == 1 else 'none' }
- id: records
  label: Output
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: [Angles, Records]
  hide: part
- id: spectrum_points
  label: Spectrum Points
  dtype: int
  default: '360'
  hide: ${ 'all' if records else 'part' }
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
  dtype: complex
  vlen: ${ bins * array.elements ** 2 }

outputs:
- label: out
  domain: stream
  dtype: ${ 'byte' if records else 'float' }
  vlen: ${ svrdoa.RECORD_DTYPE.itemsize if records else 1 }
  optional: ${ not records }
- {label: elevation, domain: stream, dtype: float, optional: true, hide: '${ records }'}
- {label: spectrum, domain: stream, dtype: float, vlen: '${ spectrum_points }', optional: true, hide: '${ records }'}
- {id: doa, domain: message, optional: true}

asserts:
- ${ sources == 'auto' or (isinstance(sources, int) and sources >= 1) }
- ${ 64 <= bins <= 65536 and bins & (bins - 1) == 0 }
- ${ 1 <= spectrum_points <= 36000 }
- ${ message_rate >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.wideband_estimator(
        ${array}, ${frequency}, ${bins}, ${spectrum_points}, ${message_rate},
        records=${records}, squelch=${squelch}, sources=${sources})
    svrdoa.companion.fill_gaps(self, self.${id}, [] if ${records} else [0, 1])
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_sources(${sources})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_squelch(${squelch})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_array(${array}, ${frequency})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_message_rate(${message_rate})

documentation: |-
  Combines the bins of Wideband Covariances into one direction, each at its own wavelength. Given a model, it uses the learned response in the bins where that holds.

  The frequency is that of the stream's centre. An rx_freq tag on the stream moves it.

  Output: with Angles, out is the azimuth, and the ports are those of MUSIC DOA. With Records, out is for a Tracker.

  Sources: how many to find in each window, or 'auto' to count them. With any value but 1, doa has a message for each track, and the streams carry the strongest.

  Squelch: a signal with a lower SNR counts as none.

file_format: 1

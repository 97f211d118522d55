id: svrdoa_music_doa
label: MUSIC DOA
category: '[SVR DOA]'
flags: [python]

parameters:
- id: array
  label: Array or Model
  dtype: raw
  default: svrdoa.Array.uca(5, 0.2)
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: 433.92e6
# Saved flowgraphs use the ID `sources` for the spectrum's.
- id: sources_to_find
  label: Sources
  dtype: raw
  default: '1'
  options: ['1', '2', '3', "'auto'"]
  option_labels: [The strongest, '2', '3', Count them]
  hide: ${ 'part' if sources_to_find == 1 else 'none' }
- id: spectrum
  label: Spectrum
  dtype: enum
  default: music
  options: [music, bartlett, capon]
  option_labels: [MUSIC, Bartlett, Capon]
  hide: part
- id: sources
  label: Sources in Spectrum
  dtype: int
  default: '1'
  hide: ${ 'part' if spectrum == 'music' else 'all' }
- id: spectrum_points
  label: Spectrum Points
  dtype: int
  default: '360'
  hide: part
- id: message_rate
  label: Messages per Second
  dtype: real
  default: '10'
  hide: part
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
  vlen: ${ array.elements ** 2 }

outputs:
- {label: azimuth, domain: stream, dtype: float, optional: true}
- {label: elevation, domain: stream, dtype: float, optional: true}
- {label: spectrum, domain: stream, dtype: float, vlen: '${ spectrum_points }', optional: true}
- {id: doa, domain: message, optional: true}

asserts:
- ${ sources_to_find == 'auto' or (isinstance(sources_to_find, int) and sources_to_find >= 1) }
- ${ frequency > 0 }
- ${ 1 <= sources < array.elements }
- ${ 1 <= spectrum_points <= 36000 }
- ${ message_rate >= 0 }
- ${ snapshots >= 1 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.music_doa(
        ${array}, ${frequency}, ${spectrum_points}, ${message_rate}, ${snapshots},
        squelch=${squelch}, sources=${sources_to_find})
    self.${id}.set_spectrum('${spectrum}', ${sources})
    svrdoa.companion.fill_gaps(self, self.${id}, [0, 1])
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_sources(${sources_to_find})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_squelch(${squelch})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_spectrum('${spectrum}', ${sources})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_array(${array}, ${frequency}, strict=False)
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_message_rate(${message_rate})

documentation: |-
  Finds both angles from each covariance matrix by MUSIC, the reference method. Given a model, it uses the learned response.

  Its azimuth, elevation and doa ports are those of SVR-CFA Sink.

  Sources: how many to find in each window, or 'auto' to count them. With any value but 1, doa has a message for each track, and the streams carry the strongest. Sources in Spectrum changes only the spectrum.

  The spectrum runs round the azimuth from 0 degrees, at the elevation found, in dB below its peak. It is computed only while it is connected.

  The frequency is the one to start at. An rx_freq tag on the stream moves it.

  Squelch: a signal with a lower SNR counts as none.

file_format: 1

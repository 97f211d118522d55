id: svrdoa_direction_finder
label: Direction Finder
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
  default: svr-cfa
  options: [svr-cfa, music]
  option_labels: [SVR-CFA, MUSIC]
- id: offset
  label: Channel Offset (Hz)
  dtype: real
  default: '0'
- id: bandwidth
  label: Channel Bandwidth (Hz)
  dtype: real
  default: '0'
- id: snapshots
  label: Snapshots
  dtype: int
  default: '0'
  hide: ${ 'none' if snapshots else 'part' }
- id: sources
  label: Sources
  dtype: raw
  default: '1'
  options: ['1', '2', '3', "'auto'"]
  option_labels: [The strongest, '2', '3', Count them]
  hide: ${ 'part' if sources == 1 else 'none' }
- id: wideband
  label: Wide Signal
  dtype: enum
  default: None
  options: [None, 'True', 'False']
  option_labels: [By the channel's width, Combine bins, One wavelength]
  hide: ${ 'part' if wideband == 'None' else 'none' }
- id: calibration
  label: Calibration File
  dtype: file_open
  hide: ${ 'none' if calibration else 'part' }
- id: sample_rate
  label: 'Sample Rate (0: from tags)'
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
- id: message_rate
  label: Messages per Second
  dtype: real
  default: '10'
  hide: part
- id: spectrum
  label: MUSIC Spectrum
  dtype: bool
  default: 'False'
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
- {id: retune, domain: message, optional: true}

outputs:
- {label: azimuth, domain: stream, dtype: float, optional: true}
- {label: elevation, domain: stream, dtype: float, optional: true}
- {label: spectrum, domain: stream, dtype: float, vlen: 360, hide: '${ not spectrum }'}
- {id: doa, domain: message, optional: true}

asserts:
- ${ sources == 'auto' or (isinstance(sources, int) and sources >= 1) }
- ${ bandwidth > 0 or (bandwidth == 0 and offset == 0) }
- ${ min(snapshots, sample_rate, settling, message_rate) >= 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.direction_finder(
        ${model}, ${snapshots} or None, method='${method}',
        offset=${offset}, bandwidth=${bandwidth}, sample_rate=${sample_rate} or None,
        calibration=${calibration} or None, settling=${settling}, remove_dc=${remove_dc},
        message_rate=${message_rate}, spectrum=${spectrum},
        sources=${sources}, wideband=${wideband},
        squelch=${squelch}, background=${background} or None)
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_sources(${sources})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_squelch(${squelch})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_model(${model}, strict=False)
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_bandwidth(${bandwidth})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_offset(${offset})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_snapshots(${snapshots} or None)
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_message_rate(${message_rate})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_settling(${settling})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_remove_dc(${remove_dc})
  - >-
    with svrdoa.companion.refusals_logged(): ${sample_rate} and self.${id}.set_sample_rate(${sample_rate})

documentation: |-
  The whole chain: channel selection, calibration, covariance and the estimator. Model is the ID of an SVR-CFA Model.

  A bandwidth of 0 uses the whole band. The offset is from the receiver's centre, and the wavelength follows it. Both can change while it runs.

  Snapshots: 0 chooses 1024, or about 10 ms of a narrow channel.

  The frequency and the sample rate come from the stream's tags. After a stock decimator, give the sample rate here, since it leaves the tag stale. A retune or a gap restarts the window, after the settling time. The retune port takes a frequency, or a dictionary with any of freq, offset and bandwidth.

  Remove DC keeps a receiver's DC spike from being a source. A carrier a few hertz from the centre stays; one exactly at the centre goes.

  The outputs are those of SVR-CFA Sink. MUSIC Spectrum adds a third, for a Bearing Display.

  On the whole band, each bearing is that of the strongest signal, at its own frequency.

  Sources: how many to find in each window, or 'auto' to count them. With any value but 1, doa has a message for each track, and the streams carry the strongest.

  Wide Signal: sound, or a very wide band, has no one wavelength, so its frequency bins are combined. By default that is done where the bandwidth or the sample rate given here is over a fifth of the frequency.

  Squelch: a signal with a lower SNR counts as none. Background Recording: the receiver without the signal. Its noise and steady spurs are then no sources.

file_format: 1

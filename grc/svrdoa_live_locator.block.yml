id: svrdoa_live_locator
label: Live Locator
category: '[SVR DOA]'
flags: [python]

parameters:
- id: window
  label: Window (s)
  dtype: real
  default: '0'
- id: interval
  label: Interval (s)
  dtype: real
  default: '1'

inputs:
- {id: doa, domain: message}

outputs:
- {id: fix, domain: message, optional: true}

asserts:
- ${ window >= 0 and interval > 0 }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.live_locator(${window} or None, ${interval})

documentation: |-
  Crosses the bearings of one or more Geotaggers, on each frequency by itself.

  Window: 0 uses every bearing since the start, as a drive needs. Fixed stations need a minute or two to count transmitters and notice motion, or a few seconds to show only the latest.

  Each transmitter gets a fix, with lat, lon, radius95_m, time_s, frequency_hz, stations, transmitter and valid. One that moves has east_mps and north_mps. Where it is not valid, status says why.

  Where a second place fits, it is mirror_lat and mirror_lon, and the radius spans both.

file_format: 1

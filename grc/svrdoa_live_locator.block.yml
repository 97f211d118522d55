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

  Window: 0 uses every bearing since the start, as one station on a drive needs. With several stations, give a few seconds.

  A fix has lat, lon, radius95_m, time_s, frequency_hz, stations and valid. Where it is not valid, status says why.

  Where the mirror bearings of lines or panels leave a second place open, it is mirror_lat and mirror_lon, and the radius spans both.

file_format: 1

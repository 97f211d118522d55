id: svrdoa_geotagger
label: Geotagger
category: '[SVR DOA]'
flags: [python]

parameters:
- id: place
  label: Place (lat, lon)
  dtype: raw
  default: None
- id: heading
  label: Heading (deg)
  dtype: raw
  default: None
- id: gpsd
  label: gpsd Address
  dtype: string
  default: ''
  hide: ${ 'none' if gpsd else 'part' }
- id: station
  label: Station
  dtype: string
  default: ''
  hide: ${ 'none' if station else 'part' }
- id: model
  label: Model
  dtype: raw
  default: None
  hide: ${ 'none' if gpsd else 'part' }

inputs:
- {id: doa, domain: message}

outputs:
- {id: doa, domain: message, optional: true}

asserts:
- ${ place is None or (len(place) == 2 and abs(place[0]) <= 90 and abs(place[1]) <= 180) }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.geotagger(${place}, ${heading}, ${gpsd} or None, ${station}, model=${model})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_place(${place})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_heading(${heading})

documentation: |-
  Adds the station's place, its heading and the compass bearing to each doa message. A mirror azimuth gets a bearing too.

  The heading is that of the array's +x axis, clockwise from true north. Whichever of the two is None comes from gpsd, such as 127.0.0.1:2947, interpolated to the time of the bearing.

  gpsd's heading is a compass's, or else the course over ground, so +x must point ahead. The course is held at a stop. With a Model that was trained on a drive, the GPS's lag is taken out of it.

file_format: 1

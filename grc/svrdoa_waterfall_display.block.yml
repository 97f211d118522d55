id: svrdoa_waterfall_display
label: QT GUI Bearing Waterfall
category: '[SVR DOA]'
flags: [python, need_qt_gui]

parameters:
- id: bins
  label: Bins
  dtype: int
  default: '1024'
- id: bandwidth
  label: Channel Bandwidth (Hz)
  dtype: real
  default: 25e3
- id: heading
  label: Heading (deg)
  dtype: raw
  default: None
- id: array
  label: Array or Model
  dtype: raw
  default: None
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- {label: power, domain: stream, dtype: float, vlen: '${ bins }'}
- {label: azimuth, domain: stream, dtype: float, vlen: '${ bins }'}

outputs:
- {id: retune, domain: message, optional: true}

asserts:
- ${ bandwidth > 0 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    <% win = 'self._%s_win' % id %>\
    svrdoa.waterfall_display(${bins}, ${bandwidth}, ${heading}, ${array})
    ${win} = self.${id}.widget
    ${gui_hint() % win}
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_bandwidth(${bandwidth})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_heading(${heading})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_array(${array})

documentation: |-
  Shows a Band Scanner's waterfall. The hue is the bearing, or the azimuth where there is no heading, and the brightness is the power.

  Array or Model is optional. With its ID, the key shows which two angles share a hue on a line or a panel, and is dark outside the field of view.

  Connect retune to a Direction Finder: a click then tunes it to a channel of this bandwidth, and a right click to the whole band.

file_format: 1

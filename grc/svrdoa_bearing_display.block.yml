id: svrdoa_bearing_display
label: QT GUI Bearing Display
category: '[SVR DOA]'
flags: [python, need_qt_gui]

parameters:
- id: heading
  label: Heading (deg)
  dtype: raw
  default: None
- id: spectrum
  label: MUSIC Spectrum
  dtype: bool
  default: 'False'
- id: status_of
  label: Status From
  dtype: string
  default: ''
  hide: part
- id: array
  label: Array or Model
  dtype: raw
  default: None
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- {label: spectrum, domain: stream, dtype: float, vlen: 360, hide: '${ not spectrum }'}
- {id: doa, domain: message}

templates:
  imports: from gnuradio import svrdoa
  make: |-
    <%
        win = 'self._%s_win' % id
        source = status_of.strip('\'"')
        status = ', status=lambda: self.%s.status()' % source if source else ''
    %>\
    svrdoa.bearing_display(${heading}, ${spectrum}${status}, array=${array})
    ${win} = self.${id}.widget
    ${gui_hint() % win}
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_heading(${heading})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_array(${array})

documentation: |-
  Shows doa messages: a compass with the 95% wedge and a fading trail, a sky plot, and the bearing against time. The mirror answer of a line or a panel is a dotted needle. Each track has its own colour, and where there are several, each has a numbered needle and a line of text.

  Array or Model is optional. With its ID, the dials show the field of view, and the sky plot shows the cone of directions that a line cannot tell apart.

  The heading is used where the messages have none from a Geotagger. Without either, it shows the azimuth.

  MUSIC Spectrum adds an input for the spectrum of a Direction Finder or a MUSIC block, with 360 points.

  Status From is the ID of a KrakenSDR Source or a Phase Calibrator, whose status is shown while nothing comes.

file_format: 1

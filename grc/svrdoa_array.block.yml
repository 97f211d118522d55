id: variable_svrdoa_array
label: Antenna Array
category: '[SVR DOA]'
flags: [show_id, python]

parameters:
- id: layout
  label: Layout
  dtype: enum
  default: uca
  options: [uca, kraken, custom]
  option_labels: [Ring, KrakenSDR, Any flat layout]
- id: elements
  label: Elements
  dtype: int
  default: '5'
  hide: ${ 'none' if layout == 'uca' else 'all' }
- id: radius
  label: Radius (m)
  dtype: real
  default: '0.2'
  hide: ${ 'all' if layout == 'custom' else 'none' }
- id: clockwise
  label: Numbering
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: [Counter-clockwise, Clockwise]
  hide: ${ 'part' if layout == 'uca' else 'all' }
- id: positions
  label: Positions (m)
  dtype: raw
  default: '[(0.2, 0), (0, 0.15), (-0.15, 0), (0, -0.1)]'
  hide: ${ 'none' if layout == 'custom' else 'all' }
- id: wave_speed
  label: Wave Speed (m/s)
  dtype: real
  default: '299792458'
  hide: ${ 'all' if layout == 'kraken' else 'part' }

value: >-
  ${ svrdoa.Array.kraken(radius) if layout == 'kraken'
  else svrdoa.Array.uca(elements, radius, clockwise, wave_speed) if layout == 'uca'
  else svrdoa.Array(positions, wave_speed) }

asserts:
- ${ layout != 'uca' or 3 <= elements <= 64 }
- ${ layout == 'custom' or radius > 0 }
- ${ wave_speed > 0 }

templates:
  imports: from gnuradio import svrdoa
  var_make: |-
    % if layout == 'kraken':
    self.${id} = ${id} = svrdoa.Array.kraken(${radius})
    % elif layout == 'uca':
    self.${id} = ${id} = svrdoa.Array.uca(${elements}, ${radius}, ${clockwise}, ${wave_speed})
    % else:
    self.${id} = ${id} = svrdoa.Array(${positions}, ${wave_speed})
    % endif
  callbacks:
  - |-
    % if layout == 'kraken':
    with svrdoa.companion.refusals_logged(): self.set_${id}(svrdoa.Array.kraken(${radius}))
    % elif layout == 'uca':
    with svrdoa.companion.refusals_logged(): self.set_${id}(svrdoa.Array.uca(${elements}, ${radius}, ${clockwise}, ${wave_speed}))
    % else:
    with svrdoa.companion.refusals_logged(): self.set_${id}(svrdoa.Array(${positions}, ${wave_speed}))
    % endif

documentation: |-
  Where the antennas are. Give this variable's ID to the other blocks.

  x points forward and y to the left. A ring has element 0 on +x, and its radius is measured from the centre. A KrakenSDR's five elements are numbered clockwise, seen from above.

  Any flat layout takes one (x, y) per channel: 3 to 64 of them, not all in a line.

  Keep neighbours about half a wavelength apart, or less.

file_format: 1

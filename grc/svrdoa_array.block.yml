id: variable_svrdoa_array
label: Antenna Array
category: '[SVR DOA]'
flags: [show_id, python]

parameters:
- id: layout
  label: Layout
  dtype: enum
  default: uca
  options: [uca, kraken, ula, ura, custom]
  option_labels: [Ring, KrakenSDR, Line or pair, Upright panel, Any layout]
- id: elements
  label: Elements
  dtype: int
  default: '5'
  hide: ${ 'none' if layout in ('uca', 'ula') else 'all' }
- id: rows
  label: Rows
  dtype: int
  default: '2'
  hide: ${ 'none' if layout == 'ura' else 'all' }
- id: columns
  label: Columns
  dtype: int
  default: '4'
  hide: ${ 'none' if layout == 'ura' else 'all' }
- id: radius
  label: Radius (m)
  dtype: real
  default: '0.2'
  hide: ${ 'none' if layout in ('uca', 'kraken') else 'all' }
- id: spacing
  label: Spacing (m)
  dtype: real
  default: '0.3'
  hide: ${ 'none' if layout in ('ula', 'ura') else 'all' }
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
- id: azimuth_range
  label: Azimuth Range (deg)
  dtype: raw
  default: None
  hide: ${ 'part' if azimuth_range is None else 'none' }
- id: elevation_range
  label: Elevation Range (deg)
  dtype: raw
  default: None
  hide: ${ 'part' if elevation_range is None else 'none' }
- id: allow_ambiguous
  label: Allow Ambiguous
  dtype: bool
  default: 'False'
  hide: ${ 'none' if allow_ambiguous else 'part' }

value: >-
  ${ (svrdoa.Array.kraken(radius) if layout == 'kraken'
  else svrdoa.Array.uca(elements, radius, clockwise, wave_speed) if layout == 'uca'
  else svrdoa.Array.ula(elements, spacing, wave_speed) if layout == 'ula'
  else svrdoa.Array.ura(rows, columns, spacing, wave_speed) if layout == 'ura'
  else svrdoa.Array(positions, wave_speed)).viewing(
  azimuth_range=azimuth_range, elevation_range=elevation_range, allow_ambiguous=allow_ambiguous) }

asserts:
- ${ layout not in ('uca', 'ula') or 2 <= elements <= 64 }
- ${ layout != 'ura' or (rows >= 1 and 2 <= rows * columns <= 64) }
- ${ layout not in ('uca', 'kraken') or radius > 0 }
- ${ layout not in ('ula', 'ura') or spacing > 0 }
- ${ wave_speed > 0 }
- ${ azimuth_range is None or (len(azimuth_range) == 2 and azimuth_range[0] != azimuth_range[1]) }
- ${ elevation_range is None or -90 <= elevation_range[0] <= elevation_range[1] <= 90 }

templates:
  imports: from gnuradio import svrdoa
  var_make: |-
    <%
        shape = {
            'kraken': f'.kraken({radius}',
            'uca': f'.uca({elements}, {radius}, {clockwise}, {wave_speed}',
            'ula': f'.ula({elements}, {spacing}, {wave_speed}',
            'ura': f'.ura({rows}, {columns}, {spacing}, {wave_speed}',
            'custom': f'({positions}, {wave_speed}',
        }[str(layout)]
    %>\
    self.${id} = ${id} = svrdoa.Array${shape}, azimuth_range=(${azimuth_range}), elevation_range=(${elevation_range}), allow_ambiguous=${allow_ambiguous})
  callbacks:
  - |-
    <%
        shape = {
            'kraken': f'.kraken({radius}',
            'uca': f'.uca({elements}, {radius}, {clockwise}, {wave_speed}',
            'ula': f'.ula({elements}, {spacing}, {wave_speed}',
            'ura': f'.ura({rows}, {columns}, {spacing}, {wave_speed}',
            'custom': f'({positions}, {wave_speed}',
        }[str(layout)]
    %>\
    with svrdoa.companion.refusals_logged(): self.set_${id}(svrdoa.Array${shape}, azimuth_range=(${azimuth_range}), elevation_range=(${elevation_range}), allow_ambiguous=${allow_ambiguous}))

documentation: |-
  Where the antennas are, and where sources can be. Give this variable's ID to the other blocks.

  x points forward, y to the left and z up. A ring has element 0 on +x, and its radius is measured from the centre. A KrakenSDR's five elements are numbered clockwise, seen from above.

  A line lies along y and faces +x. Element 0 is on the right, seen from behind. An upright panel is rows of such lines, with the lowest row first.

  Any layout takes one (x, y) or (x, y, z) for each channel, 2 to 64 of them.

  The two ranges are the field of view, such as (-60, 60) and (0, 30). With None the array looks all round, and a level one looks upwards. An elevation range of (0, 0) finds only the azimuth.

  A line or a panel cannot tell its front from its back, so it reports a mirror answer too. An azimuth range of (-90, 90) keeps only the front.

  Keep neighbours about half a wavelength apart, or less. An array on which two directions in view look alike is refused, unless Allow Ambiguous is set.

file_format: 1

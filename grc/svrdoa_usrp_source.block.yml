id: svrdoa_usrp_source
label: Coherent USRP Source
category: '[SVR DOA]'
flags: [python, throttle]

parameters:
- id: arguments
  label: Device Arguments
  dtype: string
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: 433.92e6
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: 1e6
- id: channels
  label: Channels
  dtype: int
  default: '4'
- id: gain
  label: Gain (dB)
  dtype: real
  default: '30'
- id: subdevice
  label: Subdevice
  dtype: string
  hide: part
- id: antenna
  label: Antenna
  dtype: string
  hide: part
- id: clock
  label: Clock and Time Source
  dtype: string
  hide: part
- id: share_oscillators
  label: Share Oscillators
  dtype: bool
  default: 'True'
  hide: part

outputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ channels or 64 }
  optional: ${ not channels }

asserts:
- ${ frequency > 0 and sample_rate > 0 }
- ${ 2 <= channels <= 64 }

templates:
  imports: from gnuradio import svrdoa
  make: |-
    svrdoa.usrp_source(
        ${arguments}, ${frequency}, ${sample_rate}, ${channels}, ${gain},
        subdevice=${subdevice}, antenna=${antenna}, clock=${clock},
        share_oscillators=${share_oscillators})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_frequency(${frequency})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_gain(${gain})

documentation: |-
  The channels of one or several USRPs, on one clock and tuned at one instant. Several devices need a shared 10 MHz and PPS.

  Where the front ends can share oscillators, as TwinRX boards can, channel 0 drives the others; their LO cables must be in place.

  The channels still differ in phase: use a Phase Calibrator, or a calibration file. Without shared oscillators a calibration holds only until the next tuning.

file_format: 1

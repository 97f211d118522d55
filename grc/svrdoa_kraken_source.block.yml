id: svrdoa_kraken_source
label: KrakenSDR Source
category: '[SVR DOA]'
flags: [python, throttle]

parameters:
- id: address
  label: Address
  dtype: string
  default: kraken://127.0.0.1
- id: frequency
  label: Frequency (Hz)
  dtype: raw
  default: 433.92e6
- id: gain
  label: Gain (dB)
  dtype: raw
  default: None
- id: channels
  label: Channels
  dtype: int
  default: '5'
  hide: part

outputs:
- domain: stream
  dtype: complex
  # Fewer ports would delete wires, so there are the most while the number is unknown.
  multiplicity: ${ channels or 64 }
  optional: ${ not channels }

asserts:
- ${ address.startswith(('kraken://', 'heimdall://')) }
- ${ frequency is None or 24e6 <= frequency <= 6668e6 }
- ${ gain in (None, 'auto') or 0 <= gain <= 50 }
- ${ 2 <= channels <= 16 }

templates:
  imports: from gnuradio import svrdoa
  make: svrdoa.kraken_source(${address}, ${frequency}, ${gain}, ${channels})
  callbacks:
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_frequency(${frequency})
  - >-
    with svrdoa.companion.refusals_logged(): self.${id}.set_gain(${gain})

documentation: |-
  The calibrated antenna channels of a KrakenSDR. The address is kraken://HOST[:PORT] for the second-generation server, or heimdall://HOST[:PORT] for the first.

  The gain is 0 to 50 dB, or 'auto'. None leaves the frequency or the gain as the server has it.

  It reconnects by itself, and logs why whenever nothing is coming. To try it without a radio, run: svrdoa simulate kraken://127.0.0.1

file_format: 1

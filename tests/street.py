"""Untidy signals on a KrakenSDR's ring, made without the module's simulator."""

import numpy as np

import reference
from flowgraphs import collect_records, feed, listen, number_tag, run
from gnuradio import gr, svrdoa

ARRAY, CENTRE, RATE, COUNT = svrdoa.Array.kraken(0.2), 433.92e6, 2.4e6, 1024 * 120
MODEL = svrdoa.train(ARRAY, CENTRE)
KINDS = ("tone", "voice", "broadcast", "fsk", "noise")


def band_limited(rng, width, *shape):
    """Gaussian noise of power 1 that fills a share of the band, about its centre."""
    spectrum = reference.gaussian(rng, *shape) * (np.abs(np.fft.fftfreq(shape[-1])) < width / 2)
    return np.fft.ifft(spectrum) * np.sqrt(shape[-1] / width)


def modulation(rng, kind, count=COUNT, rate=RATE):
    if kind == "noise":
        return band_limited(rng, 100e3 / rate, count)
    if kind == "fsk":
        hertz = 4.8e3 * np.repeat(rng.choice([-1, 1], count // 250 + 1), 250)[:count]
    else:
        deviation, audio = {"tone": (0, 3e3), "voice": (1.5e3, 3e3), "broadcast": (25e3, 15e3)}[
            kind
        ]
        hertz = deviation * np.sqrt(2) * band_limited(rng, 2 * audio / rate, count).real
    return np.exp(2j * np.pi * (rng.uniform() + np.cumsum(hertz - hertz.mean()) / rate))


def wave(rng, azimuth, offset, snr_db, kind="voice", count=COUNT, rate=RATE, array=ARRAY):
    """(N, count) samples of a source on the horizon, for noise of power 1."""
    response = reference.steering(array.positions, azimuth, 0, reference.C / (CENTRE + offset))
    carrier = 10 ** (snr_db / 20) * np.exp(2j * np.pi * offset / rate * np.arange(count))
    return np.outer(response, carrier * modulation(rng, kind, count, rate))


def noise(rng, count=COUNT, elements=5):
    return reference.gaussian(rng, elements, count)


def _run_on(samples, block, rate, tags):
    graph = gr.top_block()
    known = [number_tag(0, "rx_rate", rate), number_tag(0, "rx_freq", CENTRE), *tags]
    feed(graph, samples.astype(np.complex64), block, known)
    return graph, listen(graph, block)


def find(samples, snapshots=None, model=MODEL, rate=RATE, tags=(), **settings):
    """The table's columns, the finder and its messages."""
    finder = svrdoa.direction_finder(model, snapshots, records=True, **settings)
    graph, messages = _run_on(samples, finder, rate, tags)
    records = collect_records(graph, finder)
    run(graph)
    return svrdoa.record_columns(records()), finder, messages()


def scan(samples, model=MODEL, **settings):
    """The emitters' columns, and the scanner's messages."""
    scanner = svrdoa.band_scanner(model, **settings)
    graph, messages = _run_on(samples, scanner, RATE, ())
    run(graph)
    return svrdoa.record_columns(scanner.emitters()), messages()


def misses(rows, azimuth):
    return np.abs(reference.wrap(rows["azimuth_deg"] - azimuth))


def clipped(samples, limit):
    return (samples.real.clip(-limit, limit) + 1j * samples.imag.clip(-limit, limit)) / limit

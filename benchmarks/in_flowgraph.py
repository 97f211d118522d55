"""Whole flowgraphs, beside the scheduler with no work to do."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
from on_numpy import FREQUENCY, ring, windows
from other_modules import Wiring, installed_peers
from timing import Result, race

from gnuradio import blocks, fft, gr, svrdoa


def run_graph(samples: np.ndarray, count: int, wire: Wiring) -> None:
    graph, heads = gr.top_block(), []
    for row in samples:
        heads.append(blocks.head(gr.sizeof_gr_complex, count))
        graph.connect(blocks.vector_source_c(row.tolist(), True), heads[-1])
    wire(graph, heads)
    graph.run()


def no_work(graph: Any, heads: list[Any]) -> None:
    sink = blocks.null_sink(gr.sizeof_gr_complex)
    for channel, head in enumerate(heads):
        graph.connect(head, (sink, channel))


def chain(snapshots: int, estimator: Callable[[], list[Any]]) -> Wiring:
    def wire(graph: Any, heads: list[Any]) -> None:
        matrices = svrdoa.covariance_estimator(len(heads), snapshots)
        for channel, head in enumerate(heads):
            graph.connect(head, (matrices, channel))
        graph.connect(matrices, *estimator(), blocks.null_sink(gr.sizeof_float))

    return wire


def flowgraph(elements: int, snapshots: int) -> Iterator[Result]:
    model, count = (
        svrdoa.train(ring(elements), FREQUENCY),
        10**8 // elements // (1 + elements // 12),
    )
    length = min(snapshots, 8192)
    samples = np.hstack(list(windows(elements, 8192 // length, length)))
    wirings = {
        "SVR-CFA": chain(
            snapshots, lambda: [svrdoa.phase_features(model), svrdoa.svr_cfa_sink(model)]
        ),
        "MUSIC": chain(snapshots, lambda: [svrdoa.music_doa(model)]),
        "scheduler": no_work,
    }
    works = [lambda wire=wire: run_graph(samples, count, wire) for wire in wirings.values()]
    *ours, idle = race(*works, rounds=3)
    for name, each in zip(wirings, ours, strict=False):
        case = f"N={elements} M={snapshots}"
        yield Result(f"{name} flowgraph", case, "sample", each / count, "scheduler", idle / count)


def scanner(elements: int, bins: int = 1024) -> Iterator[Result]:
    """Ten emitters, beside the bare transforms: in a flowgraph, and by themselves."""
    model, count = (
        svrdoa.train(ring(elements), FREQUENCY),
        10**8 // elements // (1 + elements // 12),
    )
    tones = {"azimuth": np.arange(10) * 33, "signal": "tone", "snr_db": 0}
    samples = svrdoa.Simulator(ring(elements), FREQUENCY, **tones).generate(64 * bins)

    def scanning(graph: Any, heads: list[Any]) -> None:
        block = svrdoa.band_scanner(model, 2.4e6, bins, logs_faults=False)
        for channel, head in enumerate(heads):
            graph.connect(head, (block, channel))

    def transforming(graph: Any, heads: list[Any]) -> None:
        for head in heads:
            frames = blocks.stream_to_vector(gr.sizeof_gr_complex, bins)
            sink = blocks.null_sink(gr.sizeof_gr_complex * bins)
            graph.connect(head, frames, fft.fft_vcc(bins, True, []), sink)

    frames = samples.reshape(elements, -1, bins)
    works = [partial(run_graph, samples, count, wire) for wire in (scanning, transforming, no_work)]
    ours, theirs, idle, bare = race(*works, lambda: scipy.fft.fft(frames), rounds=3)
    case, bare = f"N={elements}", bare / samples.shape[1]
    yield Result("scan flowgraph", case, "sample", ours / count, "FFT flowgraph", theirs / count)
    yield Result(
        "scan, less the scheduler", case, "sample", (ours - idle) / count, "scipy.fft", bare
    )


def beam(elements: int) -> Iterator[Result]:
    """Two sources at 2.4 MS/s, beside fixed weights in stock blocks."""
    array, count = ring(elements), 10**8 // elements // (1 + elements // 12)
    samples = svrdoa.Simulator(array, FREQUENCY, azimuth=[40, 200], snr_db=[20, 30]).generate(32768)
    weights = svrdoa.Beamformer(array, FREQUENCY).delay_and_sum(40).conj()

    def ours(method: str, graph: Any, heads: list[Any]) -> None:
        block = svrdoa.beamformer(array, 40, method=method, snapshots=32768, frequency=FREQUENCY)
        for channel, head in enumerate(heads):
            graph.connect(head, (block, channel))
        graph.connect(block, blocks.null_sink(gr.sizeof_gr_complex))

    def stock(graph: Any, heads: list[Any]) -> None:
        total = blocks.add_cc()
        for channel, (head, weight) in enumerate(zip(heads, weights, strict=True)):
            graph.connect(head, blocks.multiply_const_cc(complex(weight)), (total, channel))
        graph.connect(total, blocks.null_sink(gr.sizeof_gr_complex))

    methods = "mvdr", "delay-and-sum"
    wirings: list[Any] = [*(partial(ours, method) for method in methods), stock]
    *times, fixed = race(*(partial(run_graph, samples, count, wire) for wire in wirings), rounds=3)
    for method, each in zip(methods, times, strict=True):
        case, baseline = f"N={elements}", "fixed weights in stock blocks"
        yield Result(f"beamformer, {method}", case, "sample", each / count, baseline, fixed / count)


def peers(elements: int, snapshots: int) -> Iterator[Result]:
    """Whole flowgraphs, beside those of the other modules that are installed."""
    model, count = svrdoa.train(ring(elements), FREQUENCY), 2 * 10**7 // elements
    samples = np.hstack(list(windows(elements, max(8192 // snapshots, 1), min(snapshots, 8192))))
    ours = chain(snapshots, lambda: [svrdoa.phase_features(model), svrdoa.svr_cfa_sink(model)])
    for name, wire in installed_peers(elements, snapshots).items():
        times = race(*(partial(run_graph, samples, count, each) for each in (ours, wire)), rounds=3)
        case = f"N={elements} M={snapshots}"
        yield Result("SVR-CFA flowgraph", case, "sample", times[0] / count, name, times[1] / count)

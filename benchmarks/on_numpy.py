"""The kernels through NumPy, each beside its baseline."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.blas import cherk
from sklearn.svm import SVR
from timing import Result, race

from gnuradio import svrdoa

FREQUENCY = 299_792_458.0  # a wavelength of 1 m


def ring(elements: int) -> Any:
    return svrdoa.Array.uca(elements, 0.25 / np.sin(np.pi / elements))


def windows(elements: int, count: int, snapshots: int, snr_db: float = 10) -> np.ndarray:
    """A source that is somewhere else in each window."""
    source = svrdoa.Simulator(
        ring(elements), FREQUENCY, elevation=30, snr_db=snr_db, signal="noise", seed=elements
    )
    samples = np.empty((count, elements, snapshots), np.complex64)
    for window, azimuth in zip(
        samples, np.random.default_rng(0).uniform(0, 360, count), strict=True
    ):
        source.set_azimuth(azimuth)
        window[:] = source.generate(snapshots)
    return samples


def covariance(elements: int, snapshots: int) -> Iterator[Result]:
    # About half a megabyte, as in a stream's buffers. cherk reads it without a copy.
    samples = windows(elements, max(65536 // (elements * snapshots), 1), snapshots)
    columns = [window.T for window in samples]
    times = race(
        lambda: svrdoa.covariance(samples),
        lambda: [cherk(1 / snapshots, each, trans=2) for each in columns],
    )
    ours, theirs = (each / len(samples) / snapshots for each in times)
    yield Result("covariance", f"N={elements} M={snapshots}", "sample", ours, "cherk", theirs)


def svr_with_181_vectors(elements: int) -> SVR:
    """The paper's size of model, on this array's features."""
    model = svrdoa.train(ring(elements), FREQUENCY)
    responses = model.response(np.arange(181), 60)
    features = svrdoa.SvrCfa(model).features(svrdoa.covariance(responses[..., None]), 1)
    targets = np.arange(181) + np.random.default_rng(0).normal(0, 1, 181)
    pairs = elements * (elements - 1) // 2
    fitted = SVR(C=247.18, gamma=0.5, epsilon=0, tol=1e-6).fit(features[:, :pairs], targets)
    if len(fitted.support_) != 181:
        raise RuntimeError(f"the baseline has {len(fitted.support_)} support vectors")
    return fitted


def svr_cfa(elements: int) -> Iterator[Result]:
    estimator = svrdoa.SvrCfa(svrdoa.train(ring(elements), FREQUENCY))
    baseline, count = svr_with_181_vectors(elements), 4096 if elements <= 16 else 256
    for label, snr_db in (("", 10), (" noise", -np.inf)):
        matrices = svrdoa.covariance(windows(elements, count, 30, snr_db))
        features = estimator.features(matrices, 30)[:, : baseline.n_features_in_].astype(float)
        ours, theirs = race(
            partial(estimator.estimate, matrices, 30), partial(baseline.predict, features)
        )
        case = f"N={elements}{label}"
        yield Result(
            "SVR-CFA, batched", case, "estimate", ours / count, "SVR.predict", theirs / count
        )


def one_call(elements: int) -> Iterator[Result]:
    """From 30 snapshots to both angles. Needs doa_py."""
    try:
        from doa_py.algorithm import uca_esprit
        from doa_py.arrays import UniformCircularArray
    except ImportError:
        return
    estimator = svrdoa.SvrCfa(svrdoa.train(ring(elements), FREQUENCY))
    theirs_array = UniformCircularArray(elements, ring(elements).positions[0, 0])
    samples = windows(elements, 1, 30)[0]
    ours, theirs = race(
        lambda: estimator.estimate(svrdoa.covariance(samples), 30),
        lambda: uca_esprit(samples, 1, theirs_array, FREQUENCY),
    )
    yield Result("SVR-CFA, one call", f"N={elements}", "call", ours, "doa_py ESPRIT", theirs)


def music(elements: int) -> Iterator[Result]:
    array = ring(elements)
    matrices = svrdoa.covariance(windows(elements, 512 if elements <= 16 else 32, 30))
    estimator = svrdoa.Music(array, FREQUENCY)
    grid = array.response(FREQUENCY, np.arange(360), np.arange(90)[:, None]).reshape(-1, elements)

    def on_grid() -> Any:
        noise = np.linalg.eigh(matrices[0])[1][:, :-1]
        return np.argmin(np.sum(np.abs(grid @ noise.conj()) ** 2, axis=1))

    ours, theirs = race(lambda: estimator.estimate(matrices, 30), on_grid)
    yield Result(
        "2D MUSIC", f"N={elements}", "estimate", ours / len(matrices), "NumPy grid", theirs
    )


def mixed(
    elements: int, azimuths: list[float], amplitudes: list[float], coherent: bool
) -> np.ndarray:
    """Matrices of 256 snapshots at 10 dB, with the scene turned by another angle in each."""
    generator, count = np.random.default_rng(0), 1024 if elements <= 16 else 64
    turned = generator.uniform(0, 360, (count, 1)) + azimuths
    phases = np.exp(2j * np.pi * generator.random(turned.shape))
    responses = ring(elements).response(FREQUENCY, turned) * (phases * amplitudes)[..., None]
    responses = responses.sum(axis=1, keepdims=True) if coherent else responses
    rows = responses.shape[1] + elements
    noise = generator.standard_normal((count, rows, 512), np.float32).view(np.complex64)
    return svrdoa.covariance(
        10**0.5 * responses.swapaxes(1, 2) @ noise[:, elements:] + noise[:, :elements]
    )


def best_pair(grid: np.ndarray, matrix: np.ndarray) -> Any:
    """Exhaustive maximum likelihood for two paths, over unit responses (G, N)."""
    overlap, shared = grid.conj() @ grid.T, grid.conj() @ matrix @ grid.T
    own = shared.diagonal().real
    power = own[:, None] + own - 2 * (overlap.conj() * shared).real
    return np.argmax(power / np.maximum(1 - np.abs(overlap) ** 2, 1e-3))


def sources(elements: int) -> Iterator[Result]:
    """Beside a bare eigendecomposition, and MUSIC and maximum likelihood on 360 azimuths."""
    estimator = svrdoa.SvrCfa(svrdoa.train(ring(elements), FREQUENCY))
    grid = ring(elements).response(FREQUENCY, np.arange(360)) / np.float32(elements**0.5)
    cases = {
        "one source": (estimator.estimate, mixed(elements, [0], [1], False)),
        "one source, counted": (estimator.estimate_all, mixed(elements, [0], [1], False)),
        "an echo": (estimator.estimate, mixed(elements, [0, 100], [1, 0.5], True)),
    }
    scenes: list[list[float]] = [[0, 15], [0, 100], [0, 100, 220], [0, 60, 150, 260]]
    for azimuths in (each for each in scenes if len(each) <= elements - 2):
        matrices = mixed(elements, azimuths, [1] * len(azimuths), False)
        cases[f"sources at {azimuths}"] = estimator.estimate_all, matrices

    def by_music(matrices: np.ndarray) -> Any:
        noise = np.linalg.eigh(matrices)[1][..., :-2]
        return np.argmin(np.sum(np.abs(grid.conj() @ noise) ** 2, axis=-1), axis=-1)

    for name, (estimate, matrices) in cases.items():
        baselines: dict[str, tuple[Any, int]] = {
            "eigh": (partial(np.linalg.eigh, matrices), len(matrices))
        }
        if name in ("an echo", "sources at [0, 100]"):
            baselines["NumPy MUSIC"] = partial(by_music, matrices), len(matrices)
            baselines["exhaustive ML"] = partial(best_pair, grid, matrices[0]), 1
        ours, *times = race(
            partial(estimate, matrices, 256), *(work for work, _ in baselines.values())
        )
        for (against, (_, count)), theirs in zip(baselines.items(), times, strict=True):
            yield Result(
                name, f"N={elements}", "matrix", ours / len(matrices), against, theirs / count
            )


def wideband(elements: int) -> Iterator[Result]:
    """From 2,048 samples of a band that is half as wide as its frequency."""
    array, samples = ring(elements), windows(elements, 16, 2048)
    estimator = svrdoa.Wideband(array, FREQUENCY / 2, FREQUENCY)
    hertz = FREQUENCY * (1 + np.fft.fftfreq(64, 2))
    grid = np.array([array.response(each, np.arange(360)) for each in hertz]).conj()

    def by_music() -> Any:
        spectra = np.fft.fft(samples[0].reshape(elements, -1, 64)).transpose(2, 0, 1)
        noise = np.linalg.eigh(spectra @ spectra.conj().swapaxes(1, 2))[1][..., :-1]
        return np.argmin(np.sum(np.abs(grid @ noise) ** 2, axis=(0, 2)))

    ours, theirs = race(partial(estimator.estimate, samples), by_music)
    yield Result(
        "a wide signal", f"N={elements}", "window", ours / len(samples), "NumPy MUSIC", theirs
    )


def simulator(elements: int) -> Iterator[Result]:
    source, count = svrdoa.Simulator(ring(elements), FREQUENCY), 2**19 // elements
    generator, response = np.random.default_rng(0), ring(elements).response(FREQUENCY, 60)

    def by_numpy() -> np.ndarray:
        noise = generator.standard_normal((elements + 1, 2 * count), np.float32).view(np.complex64)
        return noise[1:] + response[:, None] * noise[0]

    ours, theirs = race(lambda: source.generate(count), by_numpy)
    yield Result("simulator", f"N={elements}", "sample", ours / count, "NumPy", theirs / count)

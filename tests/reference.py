"""Plain NumPy references, in double precision. They share no code with the module."""

import numpy as np

C = 299_792_458.0
FREQUENCY = C  # a wavelength of 1 m, so that positions are in wavelengths


def half_wave_radius(elements):
    return 0.25 / np.sin(np.pi / elements)


def wrap(degrees):
    return (np.asarray(degrees, dtype=float) + 180) % 360 - 180


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def cosines(azimuth, elevation):
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
    return np.cos(elevation)[..., None] * np.stack([np.cos(azimuth), np.sin(azimuth)], -1)


def steering(positions, azimuth, elevation, wavelength=1.0):
    """An element nearer to the source leads in phase."""
    positions = np.asarray(positions)
    paths = cosines(azimuth, elevation) @ positions[:, :2].T
    if positions.shape[1] == 3:
        paths = paths + np.sin(np.radians(elevation))[..., None] * positions[:, 2]
    return np.exp(2j * np.pi * paths / wavelength)


def gaussian(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)


def received(rng, responses, snr_db, snapshots):
    """(..., N) responses -> (..., N, snapshots) of a Gaussian source in noise of power 1."""
    source = 10 ** (snr_db / 20) * gaussian(rng, *responses.shape[:-1], 1, snapshots)
    return responses[..., None] * source + gaussian(rng, *responses.shape, snapshots)


def covariance(samples):
    samples = np.asarray(samples, dtype=complex)
    return samples @ samples.conj().swapaxes(-1, -2) / samples.shape[-1]


def exact_covariance(responses, snr_db):
    outer = responses[..., :, None] * responses[..., None, :].conj()
    return 10 ** (snr_db / 10) * outer + np.eye(responses.shape[-1])


def pair_phases(positions, azimuth, elevation):
    """The paper's g, never wrapped, for a wavelength of 1 m."""
    phases = 2 * np.pi * cosines(azimuth, elevation) @ np.transpose(positions)
    first, second = np.triu_indices(len(positions), 1)
    return phases[..., first] - phases[..., second]


def kernel_sum(inputs, support, weights, bias, width):
    distances = np.sum((inputs[:, None] - support) ** 2, axis=-1)
    return np.exp(-width * distances) @ weights + bias


def elevation(positions, phases, azimuth):
    gamma = pair_phases(positions, azimuth, 0)
    cosine = np.sum(phases * gamma, -1) / np.sum(gamma**2, -1)
    return np.degrees(np.arccos(np.clip(cosine, 0, 1)))


def music_spectrum(matrix, responses, sources=1):
    noise = np.linalg.eigh(matrix)[1][:, :-sources]
    unit = responses / np.linalg.norm(responses, axis=-1, keepdims=True)
    return 1 / np.sum(np.abs(unit.conj() @ noise) ** 2, axis=-1)


def best_direction(respond, weights, step=2.0):
    """The azimuth and elevation that maximise a^H W a / |a|^2, for each W of (count, N, N).

    An exhaustive grid, then ever finer ones about its best point.
    """

    def score(responses, matrices):
        power = np.einsum("...gi,...gi->...g", responses.conj() @ matrices, responses).real
        return power / np.sum(np.abs(responses) ** 2, axis=-1)

    grid = np.meshgrid(np.arange(0, 360, step), np.arange(0, 90, step))
    grid = np.stack([axis.ravel() for axis in grid], -1)
    coarse = respond(grid[:, 0], grid[:, 1])
    best = grid[[np.argmax(score(coarse, matrix)) for matrix in weights]]
    around = np.stack(np.meshgrid(*[np.linspace(-1, 1, 7)] * 2), -1).reshape(-1, 2)
    for reach in 3 * step * 0.5 ** np.arange(13):
        near = best[:, None] + reach * around
        near[..., 1] = np.clip(near[..., 1], 0, 90)
        winner = np.argmax(score(respond(near[..., 0], near[..., 1]), weights), axis=-1)
        best = near[np.arange(len(near)), winner]
    return best[:, 0] % 360, best[:, 1]


def music(respond, matrices, step=2.0):
    principal = np.linalg.eigh(matrices)[1][..., -1]
    return best_direction(respond, principal[:, :, None] * principal[:, None, :].conj(), step)


def likeliest_pair(respond, matrices):
    """The two azimuths on the horizon that span the most power, the stronger first: (count, 2).

    Every pair of a 3 degree grid, then ever finer grids about the best.
    """

    def best_of(first, second, matrix):
        a, b = (each / np.linalg.norm(each[0]) for each in (respond(first, 0), respond(second, 0)))
        own_a, own_b = (np.sum(each.conj() @ matrix * each, -1).real for each in (a, b))
        overlap, shared = a.conj() @ b.T, a.conj() @ matrix @ b.T
        power = own_a[:, None] + own_b - 2 * (overlap.conj() * shared).real
        power /= np.maximum(1 - np.abs(overlap) ** 2, 1e-4)
        i, j = np.unravel_index(np.argmax(power), power.shape)
        return (first[i], second[j]) if own_a[i] > own_b[j] else (second[j], first[i])

    def search(matrix):
        pair = best_of(*[np.arange(0, 360, 3.0)] * 2, matrix)
        for reach in (6, 2, 0.5, 0.1):
            pair = best_of(*(each + np.linspace(-reach, reach, 13) for each in pair), matrix)
        return pair

    return np.array([search(matrix) for matrix in matrices])


def music_peaks(respond, matrices, sources, azimuth):
    """The highest peaks of MUSIC at these azimuths on the horizon, or NaN: (count, sources)."""
    responses, found = respond(azimuth, 0), np.full((len(matrices), sources), np.nan)
    for own, matrix in zip(found, matrices, strict=True):
        level = music_spectrum(matrix, responses, sources)
        peaks = np.flatnonzero((level >= np.roll(level, 1)) & (level >= np.roll(level, -1)))
        peaks = peaks[np.argsort(-level[peaks])][:sources]
        own[: len(peaks)] = azimuth[peaks]
    return found


def bound(respond, azimuth, elevation, snr_db, snapshots):
    """The Cramér-Rao deviations of both angles in degrees, by the Slepian-Bangs formula."""

    def matrix(azimuth, elevation, signal, noise):
        response = respond(azimuth, elevation)
        return signal * np.outer(response, response.conj()) + noise * np.eye(len(response))

    point = np.array([azimuth, elevation, 10 ** (snr_db / 10), 1.0])
    inverse = np.linalg.inv(matrix(*point))
    slopes = [inverse @ (matrix(*point + h) - matrix(*point - h)) / 2e-3 for h in 1e-3 * np.eye(4)]
    information = snapshots * np.array([[np.trace(a @ b).real for a in slopes] for b in slopes])
    return np.sqrt(np.diag(np.linalg.inv(information))[:2])


def threefry_gaussian(seed, stream, samples):
    """Threefry-2x32 with 13 rounds on the counter (sample, stream), then Box-Muller."""
    samples = np.asarray(samples, dtype=np.uint64)
    a, b = threefry(
        samples.astype(np.uint32),
        ((samples >> np.uint64(32) << np.uint64(8)) + np.uint64(stream)).astype(np.uint32),
        seed,
    )
    return np.sqrt(-np.log(((a >> 8) + 1) / 2**24)) * np.exp(2j * np.pi * (b >> 8) / 2**24)


def threefry(a, b, key, rounds=13):
    keys = [key % 2**32, key >> 32]
    keys.append(keys[0] ^ keys[1] ^ 0x1BD11BDA)
    a, b = a + np.uint32(keys[0]), b + np.uint32(keys[1])
    for count in range(1, rounds + 1):
        bits = np.uint32((13, 15, 26, 6, 17, 29, 16, 24)[(count - 1) % 8])
        a = a + b
        b = (b << bits | b >> np.uint32(32) - bits) ^ a
        if count % 4 == 0:
            a = a + np.uint32(keys[count // 4 % 3])
            b = b + np.uint32((keys[(count // 4 + 1) % 3] + count // 4) % 2**32)
    return a, b

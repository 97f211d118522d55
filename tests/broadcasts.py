"""Modulators and measurements for the beam's tests. They share no code with the module."""

import numpy as np

import reference


def fm(count, rate, tone, deviation=3000.0):
    return np.exp(1j * deviation / tone * np.sin(2 * np.pi * tone * np.arange(count) / rate))


def babbling_fm(rng, count, rate, deviation=1500.0, highest=3000.0):
    """Modulated by noise, with this RMS deviation."""
    spectrum = reference.gaussian(rng, count // 2 + 1)
    hertz = np.fft.rfftfreq(count, 1 / rate)
    audio = np.fft.irfft(spectrum * (hertz > 200) * (hertz < highest), count)
    return np.exp(2j * np.pi * deviation * np.cumsum(audio / audio.std()) / rate)


def carrier(count, rate, hertz):
    return np.exp(2j * np.pi * hertz * np.arange(count) / rate)


def plane_wave(points, azimuth, elevation=0.0, wavelength=1.0):
    """The response of (N, 2) or (N, 3) points, with its phase at their centre."""
    around, up = np.radians(azimuth), np.radians(elevation)
    unit = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    centred = points - points.mean(axis=0)
    return np.exp(2j * np.pi * centred @ unit[: points.shape[1]] / wavelength)


def on_array(rng, points, waves, snr_db, phase_error=0.0, wavelength=1.0):
    """(N, count) samples of (azimuth, signal) pairs. A signal of power 1 has this SNR."""
    errors = np.exp(1j * np.radians(phase_error) * rng.standard_normal((len(points), 1)))
    clean = sum(np.outer(plane_wave(points, at, 0, wavelength), signal) for at, signal in waves)
    noise = 10 ** (-snr_db / 20) * reference.gaussian(rng, *clean.shape)
    return (errors * clean + noise).astype(np.complex64)


def sinr(beam, signal):
    """Decibels of what follows `signal`, over all the rest."""
    part = np.vdot(signal, beam) / np.vdot(signal, signal) * signal
    return 10 * np.log10(np.sum(np.abs(part) ** 2) / np.sum(np.abs(beam - part) ** 2))


def sinad(audio, rate, tone):
    """Decibels of everything, over what is left without the tone. It is not weighted."""
    phase = 2 * np.pi * tone * np.arange(len(audio)) / rate
    basis = np.stack([np.cos(phase), np.sin(phase)], axis=1)
    rest = audio - basis @ np.linalg.lstsq(basis, audio, rcond=None)[0]
    return 10 * np.log10(np.sum(audio**2) / np.sum(rest**2))

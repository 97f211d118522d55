"""The slides' example: a city's radio map from 100 samples, without the user's exact place."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..library.angles import rms
from ..library.files import save_figure
from ..maps.city import LINES, SIDE, City
from ..maps.predictors import fit_predictor
from ..maps.two_lines import gains_on, log_distance
from . import slides

OFFSET = 30.0  # metres between the user's true and reported places


def maps_of(
    city: City, samples: int, offset: float = OFFSET
) -> tuple[dict[str, np.ndarray], slides.FeatureMatrix]:
    """The true map and each method's on the city's grid, in dB, and the feature matrix."""
    points, at = city.flight(samples), city.grid()
    gain, reported = city.gain(city.user, points, noisy=True), city.misplaced(city.user, offset)
    d = log_distance(points, reported)
    features = slides.feature_matrix(d, gain)
    by_umf, (by_em, clear) = features.lines(), slides.lines_by_em(d, gain)
    default = fit_predictor(points, gain, reported)[0].predict(at.reshape(-1, 3))
    return {
        "true": city.gain(city.user, at),
        "matrix completion": slides.complete_matrix(points, gain, at),
        "UMF": slides.reconstruct(by_umf, points, slides.classify(by_umf, d, gain), reported, at),
        "EM": slides.reconstruct(by_em, points, clear, reported, at),
        "svrdoa map": default.rss_db.reshape(at.shape[:2]),
    }, features


def draw_example(path: Path, samples: int = 100) -> dict[str, float]:
    """Returns each method's RMS error in dB."""
    maps, features = maps_of(City(0), samples)
    errors = {name: rms(each - maps["true"]) for name, each in maps.items() if name != "true"}
    figure = Figure(figsize=(12.5, 7.5), layout="compressed")
    first, *panels = figure.subplots(2, 3).flat

    first.pcolormesh(features.levels, features.slopes, features.values, cmap="magma")
    for lines, style, label in (
        (LINES, "c+", "true lines"),
        (features.lines(), "wo", "UMF's peaks"),
    ):
        levels = gains_on(lines, np.array(features.centre))
        first.plot(levels, lines[:, 0], style, fillstyle="none", markersize=10, label=label)
    first.set(title="feature matrix", xlabel="gain at the mean distance (dB)", box_aspect=1)
    first.set_ylabel("slope (dB per decade)")
    first.legend(loc="upper left", facecolor="0.6")

    scale = {"vmin": maps["true"].min(), "vmax": maps["true"].max()}
    for panel, (name, gain) in zip(panels, maps.items(), strict=True):
        image = panel.imshow(gain, origin="lower", extent=(0, SIDE, 0, SIDE), **scale)
        panel.set(
            title=f"{name}: {errors[name]:.1f} dB RMS" if name in errors else name, xlabel="m"
        )
    figure.colorbar(image, ax=[first, *panels], label="gain (dB)", aspect=40)
    figure.suptitle(f"A radio map from {samples} samples, with the user's place {OFFSET:.0f} m off")
    save_figure(figure, path)
    return errors

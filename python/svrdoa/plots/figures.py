"""Pictures, drawn without a display."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..library.angles import azimuth_error
from ..library.estimators.estimates import Estimates
from ..library.files import save_figure
from ..library.models.report import TrainingReport
from .colours import hue_of, waterfall_colours


def plot_training(path: Path, report: TrainingReport) -> None:
    """Each kind of model's errors at the directions that it was not trained on."""
    figure = Figure(figsize=(9, 6), layout="constrained")
    before, after = figure.subplots(2, sharex=True)
    for colour, (kind, errors) in enumerate(report.errors.items()):
        label = f"{kind}: {report.rmse[kind]:.2f} deg RMS"
        for panel in (before, after) if kind == report.kept else (before,):
            panel.plot(report.azimuth, errors, ".", color=f"C{colour}", label=label)
    before.set_title("Before and after, at directions left out of the training")
    after.set(
        title="The model that was kept", xlabel="true azimuth (deg)", xticks=range(0, 361, 45)
    )
    for panel in (before, after):
        panel.set_ylabel("azimuth error (deg)")
        panel.grid(alpha=0.3)
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1))
    save_figure(figure, path)


def plot_errors(
    path: Path,
    title: str,
    azimuth: np.ndarray,
    elevation: ArrayLike,
    found: Mapping[str, Estimates],
) -> None:
    """Each estimator's azimuths, and the errors of both angles, against the true azimuth."""
    figure = Figure(figsize=(10, 5), layout="constrained")
    axes = figure.subplot_mosaic([["found", "azimuth"], ["found", "elevation"]], sharex=True)
    for (method, each), marker in zip(found.items(), "o.x+", strict=False):
        style: dict[str, Any] = {
            "linestyle": "",
            "marker": marker,
            "markersize": 3,
            "label": method,
        }
        shown = np.where(each.has_azimuth, each.azimuth, np.nan)
        height = np.where(each.valid, each.elevation, np.nan)
        axes["found"].plot(azimuth, shown, **style)
        axes["azimuth"].plot(azimuth, azimuth_error(shown, azimuth), **style)
        axes["elevation"].plot(azimuth, height - np.asarray(elevation), **style)
    quarters = range(0, 361, 90)
    axes["found"].set(ylabel="estimated azimuth (deg)", yticks=quarters, xticks=quarters)
    axes["found"].legend(markerscale=2)
    for angle in ("azimuth", "elevation"):
        axes[angle].set_ylabel(f"{angle} error (deg)")
    for name in ("found", "elevation"):
        axes[name].set_xlabel("true azimuth (deg)")
    for panel in axes.values():
        panel.grid(alpha=0.3)
    figure.suptitle(title)
    save_figure(figure, path)


def plot_scan(
    path: Path, rows: np.ndarray, centre: float, rate: float, seconds: float, emitters: np.ndarray
) -> None:
    """The spectrum and the waterfall, coloured by azimuth. rows: as `waterfall_sink` keeps."""
    power, azimuth = np.nan_to_num(rows[0], nan=-300), rows[1]
    if not power.size:
        raise ValueError("there was no whole window to draw")
    figure = Figure(figsize=(11, 7), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 3])
    megahertz = (centre + (np.arange(power.shape[1]) / power.shape[1] - 0.5) * rate) / 1e6
    wheel = ScalarMappable(Normalize(0, 360), ListedColormap(hue_of(np.arange(360))))

    strongest = np.argmax(power, axis=0), np.arange(power.shape[1])
    floor, peak = np.percentile(power[power > -300], 20), power.max()
    above.plot(megahertz, power[strongest], color="0.6", linewidth=0.7)
    above.scatter(
        megahertz,
        power[strongest],
        9,
        azimuth[strongest],
        cmap=wheel.cmap,
        norm=wheel.norm,
        zorder=2,
    )
    for emitter in emitters[np.argsort(-emitters["found"]["power_db"])[:30]]:
        near = np.abs(megahertz * 1e6 - emitter["frequency"]) <= emitter["bandwidth"]
        if near.any() and emitter["found"]["has_azimuth"]:
            spot = emitter["frequency"] / 1e6, power[:, near].max() + 1.5
            answers = (emitter["found"][name] for name in ("azimuth", "mirror_azimuth"))
            label = " or ".join(f"{a:.0f}\N{DEGREE SIGN}" for a in answers if np.isfinite(a))
            above.annotate(label, spot, ha="center", size=8)
    above.set(ylabel="peak power per bin (dB)", ylim=(floor - 3, peak + 6))
    above.grid(alpha=0.3)

    below.imshow(
        waterfall_colours(power, azimuth, floor, peak),
        aspect="auto",
        interpolation="nearest",
        extent=(megahertz[0], megahertz[-1], seconds, 0),
    )
    below.set(xlabel="frequency (MHz)", ylabel="time (s)")
    below.ticklabel_format(useOffset=False)
    figure.colorbar(
        wheel, ax=[above, below], label="azimuth (deg)", ticks=range(0, 361, 45), aspect=40
    )
    save_figure(figure, path)

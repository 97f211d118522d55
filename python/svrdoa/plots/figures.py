"""Pictures, drawn without a display."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..library.angles import azimuth_error, rms
from ..library.estimators.estimates import Estimates
from ..library.files import save_figure
from ..library.learning.scoring import nearer_answer
from ..library.models.report import TrainingReport
from .colours import hue_of, waterfall_colours


def plot_training(path: Path, report: TrainingReport) -> None:
    """Each kind of model's errors at the directions that it was not trained on."""
    angles = {report.angle: report.errors}
    if report.elevation_errors:
        angles["elevation"] = report.elevation_errors
    truth = {"azimuth": _unbroken(report.azimuth), "elevation": report.elevation}
    figure = Figure(figsize=(3 + 5 * len(angles), 6), layout="constrained")
    columns = figure.subplots(2, len(angles), sharex="col", squeeze=False).T
    for (angle, by_kind), (before, after) in zip(angles.items(), columns, strict=True):
        for colour, (kind, errors) in enumerate(by_kind.items()):
            label = f"{kind}: {rms(errors):.2f} deg RMS"
            for panel in (before, after) if kind == report.kept else (before,):
                panel.plot(truth[angle], errors, ".", color=f"C{colour}", label=label)
        after.set_xlabel(f"true {angle} (deg)")
        after.xaxis.set_major_locator(_degree_ticks())
        for panel in (before, after):
            panel.set_ylabel(f"{angle} error (deg)")
            panel.grid(alpha=0.3)
            panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3, fontsize="small")
    left_out = "places" if report.places > 1 else "directions"
    figure.suptitle(
        f"Errors at {left_out} left out of the training; below, the model that was kept"
    )
    save_figure(figure, path)


def plot_errors(
    path: Path,
    title: str,
    azimuth: np.ndarray,
    elevation: ArrayLike,
    found: Mapping[str, Estimates],
) -> None:
    """Each estimator's azimuths, and the errors of both angles, against the true azimuth.

    Of an answer and its mirror, the nearer is drawn. Elevations that are NaN are left out.
    """
    figure = Figure(figsize=(10, 5), layout="constrained")
    lower = "elevation" if np.isfinite(elevation).any() else "azimuth"
    axes = figure.subplot_mosaic([["found", "azimuth"], ["found", lower]], sharex=True)
    azimuth = _unbroken(azimuth)
    for (method, each), marker in zip(found.items(), "o.x+", strict=False):
        style: dict[str, Any] = {
            "linestyle": "",
            "marker": marker,
            "markersize": 3,
            "label": method,
        }
        around, up = nearer_answer(each, azimuth, elevation)
        turn = np.where(each.has_azimuth, azimuth_error(around, azimuth), np.nan)
        axes["found"].plot(azimuth, azimuth + turn, **style)
        axes["azimuth"].plot(azimuth, turn, **style)
        if "elevation" in axes:
            axes["elevation"].plot(azimuth, np.where(each.valid, up - elevation, np.nan), **style)
    axes["found"].set_ylabel("estimated azimuth (deg)")
    axes["found"].legend(markerscale=2)
    for axis in (axes["found"].xaxis, axes["found"].yaxis):
        axis.set_major_locator(_degree_ticks())
    for angle in {"azimuth", lower}:
        axes[angle].set_ylabel(f"{angle} error (deg)")
    for name in ("found", lower):
        axes[name].set_xlabel("true azimuth (deg)")
    for panel in axes.values():
        panel.grid(alpha=0.3)
    figure.suptitle(title)
    save_figure(figure, path)


def _unbroken(azimuth: np.ndarray) -> np.ndarray:
    """From -180 to 180, if they lie in a sector about 0."""
    signed = azimuth_error(azimuth, 0)
    return signed if np.ptp(signed) < 0.75 * np.ptp(azimuth) else azimuth


def _degree_ticks() -> MaxNLocator:
    return MaxNLocator(9, steps=[1, 1.5, 3, 4.5, 6, 10])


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

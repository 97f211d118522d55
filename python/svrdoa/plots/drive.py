"""The picture of a training drive."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..library.files import save_figure
from ..library.models.report import DriveReport


def plot_drive(path: Path, report: DriveReport) -> None:
    """What the model corrects and how surely, and below it the paths that were heard."""
    figure = Figure(figsize=(9, 7), layout="constrained")
    errors, paths = figure.subplots(2)
    order, rmse = np.argsort(report.azimuth), report.rmse
    azimuth, doubt = report.azimuth[order], 1.96 * report.errors["learned"][order]
    untrained = f"error without training: {rmse['ideal']:.1f} deg RMS"
    errors.plot(azimuth, report.errors["ideal"][order], ".", color="C3", label=untrained)
    errors.vlines(
        azimuth,
        -doubt,
        doubt,
        "#b5d4ea",
        lw=4,
        zorder=1,
        label="95% range expected with this model",
    )
    for number, (first, last) in enumerate(report.gaps):
        spans = [(first, last)] if first < last else [(first, 360), (0, last)]
        for k, span in enumerate(spans):
            errors.axvspan(
                *span, color="0.88", zorder=0, label=None if number + k else "not driven"
            )
    errors.set_xticks(range(0, 361, 90), ["0 ahead", "90 left", "180 behind", "270 right", "360"])
    errors.set(xlim=(0, 360), xlabel="azimuth (deg)", ylabel="azimuth error (deg)")
    errors.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3, fontsize="small")

    times = np.broadcast_to(report.time_s[:, None], report.path_angles.shape)
    paths.scatter(times, report.path_angles, 30 * report.path_shares, "C0", linewidths=0)
    paths.set(xlabel="time (s)", ylabel="angle from the transmitter (deg)", ylim=(-180, 180))
    paths.set_yticks(range(-180, 181, 90))
    paths.set_title(
        f"Paths heard, sized by power; the direct one, at 0, had {report.direct_share:.0%}",
        fontsize="medium",
    )
    for panel in (errors, paths):
        panel.grid(alpha=0.3)
    save_figure(figure, path)

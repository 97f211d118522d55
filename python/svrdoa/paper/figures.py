"""The paper's figures 2 to 6."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from ..library.files import save_figure
from .complexity import gain_db

#: For each point along the x axis, each method's azimuth and elevation RMSE.
Curves = dict[int, dict[str, tuple[float, float]]]

STYLES = {
    "paper_svr_cfa": ("the paper's SVR-CFA", "C0s-"),
    "paper_music": ("the paper's MUSIC, 1 degree grid", "C1^-"),
    "default_svr_cfa": ("our default SVR-CFA", "C2o-"),
    "bound": ("Cramér-Rao bound", "k--"),
    "paper_equation_15": ("equation (15) as printed", "C3x:"),
}


def draw_figures(folder: Path, by_snr: Curves, by_elements: Curves) -> None:
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(by_elements), [gain_db(n) for n in by_elements], "o-")
    axes.set(title="Figure 2: complexity gain over MUSIC", xlabel="elements", ylabel="gain (dB)")
    axes.grid(alpha=0.3)
    save_figure(figure, folder / "figure2.png")

    sweeps = [(by_snr, "SNR (dB)", "3 elements"), (by_elements, "elements", "10 dB")]
    for index, (curves, across, fixed) in enumerate(sweeps):
        for column, angle in enumerate(("azimuth", "elevation")):
            number = 3 + 2 * index + column
            figure = _rmse_figure(curves, column)
            title = f"Figure {number}: {angle} error, {fixed}"
            figure.axes[0].set(title=title, xlabel=across, ylabel="RMSE (deg)")
            save_figure(figure, folder / f"figure{number}.png")


def _rmse_figure(curves: Curves, column: int) -> Figure:
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, (label, style) in STYLES.items():
        if column or name != "paper_equation_15":
            values = [point[name][column] for point in curves.values()]
            axes.semilogy(list(curves), values, style, label=label, fillstyle="none")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    return figure

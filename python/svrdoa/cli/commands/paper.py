"""svrdoa paper"""

from pathlib import Path

import click

from .. import options

ELEMENTS = range(3, 11)
SNRS_DB = range(0, 31, 5)


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="paper",
    help="The folder for the figures.",
)
@click.option("--trials", type=click.IntRange(1, 10**6), default=3620, help="Windows per point.")
def paper(output: Path, trials: int) -> None:
    """Run the SVR-CFA paper's own set-up: print its Table I, and draw its figures 2 to 6.

    It also draws the example of the radio map slides.
    """
    from ...library.files import atomic_write
    from ...paper import complexity
    from ...paper.experiment import COST, Experiment
    from ...paper.figures import draw_figures
    from ...paper.radio_map import draw_example

    output.mkdir(parents=True, exist_ok=True)
    table = ["elements,music_multiplications,svr_cfa_multiplications,gain_db"] + [
        f"{n},{complexity.music_multiplications(n)},{complexity.svr_cfa_multiplications(n)},"
        f"{complexity.gain_db(n):.2f}"
        for n in ELEMENTS
    ]
    click.echo("\n".join(table))

    options.say(f"Training with cvxpy on 181 points, C = {COST:.2f}; {trials} trials per point")
    experiments = {n: Experiment(n) for n in ELEMENTS}
    by_snr = {snr_db: experiments[3].rmse(snr_db, trials) for snr_db in SNRS_DB}
    by_elements = {n: experiment.rmse(10, trials) for n, experiment in experiments.items()}
    points = {(3, snr): by_snr[snr] for snr in SNRS_DB} | {
        (n, 10): by_elements[n] for n in ELEMENTS
    }
    errors = ["elements,snr_db,method,azimuth_rmse_deg,elevation_rmse_deg"] + [
        f"{n},{snr_db},{method},{azimuth:.3f},{elevation:.3f}"
        for (n, snr_db), point in points.items()
        for method, (azimuth, elevation) in point.items()
    ]
    for name, lines in (("table1.csv", table), ("rmse.csv", errors)):
        with atomic_write(output / name) as file:
            file.write("\n".join([*lines, ""]).encode())
    draw_figures(output, by_snr, by_elements)
    map_errors = draw_example(output / "radio_map.png").items()
    options.say(
        "The slides' radio map, dB RMS: " + ", ".join(f"{k} {v:.1f}" for k, v in map_errors)
    )
    options.say(f"Figures 2 to 6, radio_map.png, table1.csv and rmse.csv are in {output}")

"""svrdoa doctor"""

import click


@click.command()
def doctor() -> None:
    """Check the installation, and name the cause and the cure of what is wrong with it."""
    from ..diagnosis import report

    raise click.exceptions.Exit(report())

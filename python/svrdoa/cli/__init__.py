"""The svrdoa command."""

import os
import signal
import sys

import click

from .. import __version__
from .commands.advise import advise
from .commands.calibrate import calibrate
from .commands.demo import demo
from .commands.doctor import doctor
from .commands.estimate import estimate
from .commands.evaluate import evaluate
from .commands.grc import grc
from .commands.listen import listen
from .commands.locate import locate
from .commands.paper import paper
from .commands.radio_map import radio_map
from .commands.record import record
from .commands.relay import relay
from .commands.scan import scan
from .commands.serve import serve
from .commands.simulate import simulate
from .commands.track import track
from .commands.train import train
from .commands.view import view


@click.group(
    commands=[
        advise,
        *(calibrate, demo, doctor, estimate, evaluate, grc, locate, paper, radio_map),
        *(listen, record, relay, scan, serve, simulate, track, train, view),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="svrdoa")
def svrdoa() -> None:
    """Find where a radio signal comes from.

    Azimuth is counter-clockwise from the array's +x axis, and elevation is up from its
    plane. Units are metres, hertz, seconds and degrees. Start with: svrdoa demo
    """


def main() -> None:
    """Run the command; a mistake in its input ends in one line and a failing status."""
    # GNU Radio logs to standard output by default, which is where the tables go.
    os.environ.setdefault("GR_CONF_LOG_LOG_FILE", "stderr")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        svrdoa(prog_name="svrdoa")
    except OSError as error:
        named = error.filename and error.strerror
        _fail(f"{os.fsdecode(error.filename)}: {error.strerror}" if named else str(error))
    except ValueError as error:
        _fail(str(error))
    except ImportError as error:
        _fail(f"{error}; run svrdoa doctor")
    except MemoryError:
        _fail("there is not enough memory for this input")


def _fail(message: str) -> None:
    click.echo(f"Error: {message}", err=True)
    sys.exit(1)

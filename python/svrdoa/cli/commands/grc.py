"""svrdoa grc"""

import os
import sys

import click

from .. import options


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--compile", "compile_only", is_flag=True, help="Run grcc, which needs no display.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def grc(compile_only: bool, arguments: tuple[str, ...]) -> None:
    """Open GNU Radio Companion with these blocks, under [SVR DOA].

    ARGUMENTS, such as a .grc file, are passed on to it.
    """
    from ..diagnosis import gnuradio_tool, installed_blocks

    name = "grcc" if compile_only else "gnuradio-companion"
    tool = gnuradio_tool(name)
    if tool is None:
        raise click.ClickException(
            f"{name} is not installed (Debian: gnuradio; conda: gnuradio-grc)"
        )
    if not compile_only:
        options.require_display("Companion", "--compile works without one")

    # Companion searches no virtual environment or private prefix.
    paths = [str(installed_blocks() or ""), os.environ.get("GRC_BLOCKS_PATH", "")]
    os.environ["GRC_BLOCKS_PATH"] = os.pathsep.join(filter(None, paths))
    # It runs flowgraphs with the interpreter that runs it, which must be this one.
    os.execv(sys.executable, [sys.executable, tool, *arguments])

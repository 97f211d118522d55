"""What every reader of a whole file does first and last."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager


class FileError(ValueError):
    """A fault in an input, whose message names the file already."""


@contextmanager
def naming(path: str | os.PathLike[str], max_bytes: int) -> Iterator[None]:
    """Refuses a larger file, and puts the file's name before an error's message, once."""
    if os.path.getsize(path) > max_bytes:
        raise FileError(f"{path} is past the limit of {max_bytes // 10**6} MB")
    try:
        yield
    except FileError:
        raise
    except (ValueError, csv.Error) as error:
        raise FileError(f"{path}: {error}") from None

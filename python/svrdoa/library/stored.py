"""Versioned JSON files of numbers: models and calibrations. docs/formats.md describes them."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from .files import atomic_write

MAX_BYTES = 500_000_000
Document = dict[str, Any]
Stored = TypeVar("Stored")


@dataclass(frozen=True)
class FileFormat(Generic[Stored]):
    """fields_of: a thing's strings, numbers and arrays by name. build: its inverse.

    version: the one that is written. `build` takes that and every earlier one.
    """

    noun: str
    version: int
    fields_of: Callable[[Stored], Document]
    build: Callable[[Document], Stored]

    @property
    def name(self) -> str:
        return f"gr-svrdoa-{self.noun}"

    def write(self, thing: Stored, path: str | os.PathLike[str]) -> None:
        fields = self.fields_of(thing)
        document = {"format": self.name, "version": self.version}
        document |= {name: np.asarray(value).tolist() for name, value in fields.items()}
        document["sha256"] = _digest(fields)
        lines = [
            f' "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items()
        ]
        with atomic_write(path) as file:
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def read(self, path: str | os.PathLike[str]) -> Stored:
        named = f"the {self.noun} file {path}"
        if Path(path).stat().st_size > MAX_BYTES:
            raise ValueError(
                f"{path} is not a {self.noun} file: it is over {MAX_BYTES // 10**6} MB"
            )
        try:
            document = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{named} is damaged: it is not JSON ({error})") from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise ValueError(
                f"{path} is not a {self.noun} file, or is damaged: its format is not {self.name}"
            )
        if document.get("version") not in range(1, self.version + 1):
            raise ValueError(
                f"{named} has format version {document.get('version')!r}, and this gr-svrdoa reads "
                f"up to version {self.version}; a later version needs a later gr-svrdoa"
            )
        try:
            thing = self.build(document)
            stored = {name: document[name] for name in self.fields_of(thing) if name in document}
            if document.get("sha256") != _digest(stored):
                raise ValueError("its numbers do not match its sha256 checksum")
        except (ValueError, TypeError) as error:
            raise ValueError(f"{named} is damaged: {error}") from None
        return thing


def _digest(fields: Document) -> str:
    """Of the numbers and not their text, so that a reformatted file still opens."""
    digest = hashlib.sha256()
    for name in sorted(fields):
        if not isinstance(fields[name], str):
            # Adding 0 makes the two zeros one.
            digest.update(name.encode() + (np.asarray(fields[name], "<f8") + 0.0).tobytes())
    return digest.hexdigest()


def numbers(document: Document, name: str, *shape: int | None) -> np.ndarray:
    """A field as finite floats of the given shape, where None is any length."""
    if name not in document:
        raise ValueError(f"{name} is missing")
    try:
        values = np.array(document[name], dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is not an array of numbers") from None
    if values.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, values.shape, strict=True)
    ):
        wanted_shape = " x ".join(str(length or "any") for length in shape) or "one number"
        raise ValueError(f"{name} has the shape {values.shape}, not {wanted_shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds a value that is not a finite number")
    return values

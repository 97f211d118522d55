"""The kinds of value that options take."""

import math
import re
from typing import Any

import click


class Hertz(click.ParamType):
    """433.92e6, 433.92M or 433.92MHz."""

    name = "HZ"

    def __init__(self, positive: bool = True) -> None:
        self._positive = positive

    def convert(self, value: Any, param: Any, context: Any) -> float:
        parts = re.fullmatch(r"(.*?) ?([kmg]?)(?:hz)?", str(value).strip().lower())
        try:
            hertz = float(parts[1]) * 1000 ** " kmg".index(parts[2] or " ") if parts else math.nan
        except ValueError:
            hertz = math.nan
        if not math.isfinite(hertz) or (self._positive and hertz <= 0):
            self.fail(f"{value!r} is not a frequency such as 433.92e6 or 433.92M", param, context)
        return hertz


class Finite(click.ParamType):
    name = "NUMBER"

    def convert(self, value: Any, param: Any, context: Any) -> float:
        number = click.FLOAT.convert(value, param, context)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number", param, context)
        return number


class Positive(Finite):
    def convert(self, value: Any, param: Any, context: Any) -> float:
        number = super().convert(value, param, context)
        if number <= 0:
            self.fail(f"{value!r} is not a positive number", param, context)
        return number


class Angles(click.ParamType):
    name = "A,B"

    def convert(self, value: Any, param: Any, context: Any) -> tuple[float, ...]:
        parts = value.replace("\N{MINUS SIGN}", "-").split(",")
        if len(parts) != 2:
            self.fail(f"{value!r} is not two angles in degrees, such as -60,60", param, context)
        return tuple(Finite().convert(part, param, context) for part in parts)


class Place(click.ParamType):
    def __init__(self, altitude: bool = False) -> None:
        self.name, self._most = ("LAT,LON[,ALT]", 3) if altitude else ("LAT,LON", 2)

    def convert(self, value: Any, param: Any, context: Any) -> tuple[float, ...]:
        parts = [Finite().convert(part, param, context) for part in value.split(",")]
        if not (2 <= len(parts) <= self._most and abs(parts[1]) <= 180 and abs(parts[0]) <= 180):
            self.fail(f"{value!r} is not {self.name} in decimal degrees", param, context)
        if abs(parts[0]) > 90:
            self.fail(f"in {value!r}, latitude and longitude look swapped", param, context)
        return tuple(parts)


class Sources(click.ParamType):
    name = "auto|K"

    def get_metavar(self, *_: Any, **__: Any) -> str:
        return self.name

    def convert(self, value: Any, param: Any, ctx: Any) -> int | str:
        text = str(value).strip().lower()
        if text != "auto" and not (text.isdecimal() and 0 < int(text) < 64):
            self.fail(f"{value!r} is neither auto nor a number of sources, such as 2", param, ctx)
        return text if text == "auto" else int(text)

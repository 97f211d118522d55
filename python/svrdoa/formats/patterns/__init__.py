"""Element patterns, as a chamber or a field solver gives them."""

from .assembly import Pattern, read_pattern

__all__ = ["Pattern", "read_pattern"]

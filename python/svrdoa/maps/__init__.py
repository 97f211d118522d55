"""From bearings and signal strengths to a place, a radio map and a relay position.

`Survey`, `locate`, `RadioMap` and `place_relay` work in latitude and longitude. The modules
beneath them work in metres: x is east, y is north and z is up.
"""

from .fix import Fix, NoFixError
from .locating import locate
from .next_bearing import advise
from .next_strengths import advise_map, advise_relay
from .radio_map import RadioMap
from .reach import Advice
from .relay import Relay, place_relay
from .survey import Survey

__all__ = ["Fix", "NoFixError", "RadioMap", "Relay", "Survey", "locate", "place_relay"]
__all__ += ["Advice", "advise", "advise_map", "advise_relay"]

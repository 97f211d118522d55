"""Learning an array from a drive past a known transmitter."""

"""Learning a real array from measurements at known directions."""

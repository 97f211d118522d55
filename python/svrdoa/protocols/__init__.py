"""What a station hears from gpsd, and what it tells other programs."""

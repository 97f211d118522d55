"""The protocols of gpsd, and of the programs that ask a station for its bearings."""

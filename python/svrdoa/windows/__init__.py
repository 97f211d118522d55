"""The Qt windows of the command, each on a station."""

"""From what a GPS receiver and a compass say to where a vehicle was and which way it faced."""

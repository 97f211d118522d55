"""Writes two simulated drives with one faulty roof: figures of eight, and a hunt through a town."""

from gnuradio import svrdoa
from gnuradio.svrdoa.formats.simulated_drive import write_drive

for name, drive in (
    ("eights", svrdoa.SimulatedDrive.in_eights(100, seed=1, roof=1)),
    ("hunt", svrdoa.SimulatedDrive.in_town(300, seed=10, roof=1)),
):
    write_drive(name, drive)
    print("{}: the transmitter is at {:.6f},{:.6f}".format(name, *drive.transmitter_place()))

"""Reading what the Qt displays show."""

import re

import numpy as np
from PyQt5 import QtCore

import reference


def angle_of(item, index=-1):
    x, y = (values[index] for values in item.getData())
    return np.degrees(np.arctan2(x, y)) % 360


def says(label, angle, within=1.0):
    found = re.search(r"(?:bearing|azimuth) ([\d.]+)", label.text())
    return bool(found) and abs(reference.wrap(float(found[1]) - angle)) < within


def colour_at(plot, x, y):
    """The red, green and blue that are drawn at a plot's coordinates."""
    canvas = plot.getViewWidget()
    spot = canvas.mapFromScene(plot.vb.mapViewToScene(QtCore.QPointF(x, y)))
    return np.array(canvas.grab().toImage().pixelColor(spot).getRgb()[:3])

"""A window of the command's own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence

from PyQt5 import QtCore, QtWidgets

from .bearing_view import Panel, plain_label

#: A slider's label as a format, its lowest, first and highest values, and its step.
Range = tuple[str, float, float, float, float]


@functools.cache
def application() -> QtWidgets.QApplication:
    return QtWidgets.QApplication.instance() or QtWidgets.QApplication(["svrdoa"])


class Window(QtWidgets.QSplitter):
    """Panels side by side."""

    def __init__(
        self, title: str, panels: Sequence[QtWidgets.QWidget], widths: Sequence[int]
    ) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.setHandleWidth(1)
        for panel in panels:
            self.addWidget(panel)
        self.resize(sum(widths), 680)
        self.setSizes(widths)
        self.show()

    def pump(self, seconds: float) -> bool:
        """Handles events for a while. True once the window is closed."""
        loop = QtCore.QEventLoop()
        QtCore.QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec_()
        return not self.isVisible()


class Sliders(Panel):
    """A row with a label and a slider for each of the named ranges.

    changed: is called with a name and its new value. note: gives the text beneath them.
    at_lowest: by name, a label for the slider's left end.
    """

    def __init__(
        self,
        ranges: Mapping[str, Range],
        changed: Callable[[str, float], None],
        note: Callable[[], str],
        at_lowest: Mapping[str, str],
    ) -> None:
        super().__init__()
        self._changed, self._note, self._at_lowest = changed, note, at_lowest
        self._rows = QtWidgets.QGridLayout()
        self._rows.setColumnStretch(0, 3)
        self._rows.setColumnStretch(1, 2)
        self._rows.setVerticalSpacing(12)
        self.column.addLayout(self._rows)
        self._steps = {name: own[-1] for name, own in ranges.items()}
        self.sliders = {name: self._add(name, *own) for name, own in ranges.items()}
        self.note = plain_label()
        self.note.setWordWrap(True)
        self.note.setAlignment(QtCore.Qt.AlignTop)
        self.note.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Expanding)
        self.column.addSpacing(16)
        self.column.addWidget(self.note)

    def _add(
        self, name: str, text: str, low: float, first: float, high: float, step: float
    ) -> QtWidgets.QSlider:
        label, slider = plain_label(), QtWidgets.QSlider(QtCore.Qt.Horizontal)

        def show(value: float) -> None:
            label.setText((self._at_lowest.get(name, text) if value == low else text).format(value))

        show(first)
        slider.setRange(round(low / step), round(high / step))
        slider.setValue(round(first / step))
        slider.valueChanged.connect(lambda ticks: show(ticks * step))
        slider.valueChanged.connect(lambda ticks: self._changed(name, ticks * step))
        row = self._rows.rowCount()
        self._rows.addWidget(label, row, 0)
        self._rows.addWidget(slider, row, 1)
        return slider

    def move_to(self, name: str, value: float) -> None:
        self.sliders[name].setValue(round(value / self._steps[name]))

    def redraw(self) -> None:
        self.note.setText(self._note())

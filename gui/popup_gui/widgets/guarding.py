"""Signals that restart a window's input guard, the short delay during which it ignores clicks and shortcuts."""

from functools import cache

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QRegion
from PySide6.QtWidgets import QWidget

_GEOMETRY_EVENTS = (QEvent.Type.Show, QEvent.Type.Hide, QEvent.Type.Move, QEvent.Type.Resize)


class GuardNews(QObject):
    """The signals that tell each window to restart its input guard."""

    # Emitted with one of our windows and the screen region that it has just stopped covering.
    uncovered = Signal(QWidget, QRegion)
    consent_offered = Signal(QWidget)


@cache
def news() -> GuardNews:
    return GuardNews()


def offer_consent(widget: QWidget) -> None:
    """Restart the input guard. Call this when an approval control appears unprompted in a request already on screen.

    Clicks and shortcuts are then briefly ignored, as for a new request. Typing in a text field is not affected.
    """
    news().consent_offered.emit(widget)


def report_uncovering(window: QWidget) -> None:
    """Emit `uncovered` when this window moves or hides. Call once for each window or menu that can cover a request."""
    window.installEventFilter(_Cover(window))


def is_menu(window: QWidget) -> bool:
    return window.windowType() == Qt.WindowType.Popup


class _Cover(QObject):
    """Watches a window, and reports each part of the screen that the window stops covering."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._covered = QRect()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _GEOMETRY_EVENTS and isinstance(watched, QWidget):
            before = self._covered
            is_shown = watched.isVisible() and event.type() != QEvent.Type.Hide
            self._covered = watched.geometry() if is_shown else QRect()
            if not (freed := QRegion(before).subtracted(QRegion(self._covered))).isEmpty():
                news().uncovered.emit(watched, freed)
        return False

from PySide6.QtGui import QDragEnterEvent


def drag_enter(point, *rest):
    """The oldest supported Qt takes only a QPoint here, and the newest warns of anything but a QPointF."""
    try:
        return QDragEnterEvent(point, *rest)
    except TypeError:
        return QDragEnterEvent(point.toPoint(), *rest)

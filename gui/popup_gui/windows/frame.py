"""The frameless window: a rounded panel, with a shadow where there is a compositor to blend it."""

from PySide6.QtCore import QEvent, QMargins, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.look import edges, paint
from popup_gui.look.theme import color
from popup_gui.look.tokens import WINDOW_RADIUS, Color
from popup_gui.widgets.guarding import report_uncovering
from popup_protocol.text.visible import one_line

_SHADOW = 28
_GRIP = 5
_Edge, _Cursor = Qt.Edge, Qt.CursorShape
_GRIP_CURSORS = {
    (-1, 0): _Cursor.SizeHorCursor,
    (1, 0): _Cursor.SizeHorCursor,
    (0, -1): _Cursor.SizeVerCursor,
    (0, 1): _Cursor.SizeVerCursor,
    (-1, -1): _Cursor.SizeFDiagCursor,
    (1, 1): _Cursor.SizeFDiagCursor,
    (1, -1): _Cursor.SizeBDiagCursor,
    (-1, 1): _Cursor.SizeBDiagCursor,
}


class _Grip(QWidget):
    """An invisible handle on an edge or corner, which resizes the window.

    `across` is -1 for the left edge and 1 for the right. `down` is -1 for the top and 1 for the bottom. 0 is neither.
    """

    def __init__(self, frame: QWidget, across: int, down: int) -> None:
        super().__init__(frame)
        self._across = across
        self._down = down
        self._by_hand = False
        self.setCursor(_GRIP_CURSORS[across, down])

    def follow(self, panel: QRect) -> None:
        reach = _GRIP * (2 if self._across and self._down else 1)
        left, width = _span(self._across, panel.x(), panel.width(), reach)
        top, height = _span(self._down, panel.y(), panel.height(), reach)
        self.setGeometry(left, top, width, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        across = (_Edge(0), _Edge.RightEdge, _Edge.LeftEdge)[self._across]
        down = (_Edge(0), _Edge.BottomEdge, _Edge.TopEdge)[self._down]
        self._start = event.globalPosition().toPoint(), self.window().geometry()
        self._by_hand = not self.window().windowHandle().startSystemResize(across | down)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        # Qt cannot start a system resize on macOS, so the grip resizes the window itself.
        if self._by_hand:
            moved, window = event.globalPosition().toPoint() - self._start[0], self.window()
            x, y = moved.x(), moved.y()
            rect = self._start[1].adjusted(
                x * (self._across < 0), y * (self._down < 0), x * (self._across > 0), y * (self._down > 0)
            )
            if rect.width() >= window.minimumWidth() and rect.height() >= window.minimumHeight():
                window.setGeometry(rect)


def _span(side: int, start: int, length: int, reach: int) -> tuple[int, int]:
    return (start, length) if side == 0 else (start + (length if side > 0 else 0) - reach, 2 * reach)


class Frame(QWidget):
    """The base of our windows. It has no layout of its own, so that its content can never force its size."""

    content_changed = Signal()
    moved_or_resized = Signal()
    first_painted = Signal()

    def __init__(self, flags: Qt.WindowType, resizable: bool = True) -> None:
        flags |= system.platform().frame_flags
        super().__init__(None, flags | Qt.WindowType.FramelessWindowHint | Qt.WindowType.NoDropShadowWindowHint)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        self.content = QWidget(self)
        self._grips = [_Grip(self, *sides) for sides in _GRIP_CURSORS] if resizable else []
        self._shadow = 0
        self._painted = False
        self.set_topic("")
        report_uncovering(self)

    def set_topic(self, topic: str) -> None:
        # Escape [*], which Qt would treat as its placeholder for the unsaved-changes mark.
        self.setWindowTitle(" — ".join(filter(None, (one_line(topic, 1000).replace("[*]", "[*][*]"), "popup-mcp"))))

    @property
    def panel(self) -> QRect:
        """The window's rectangle on the screen, without the shadow."""
        return self.geometry().marginsRemoved(self._margins)

    def set_panel(self, panel: QRect, least: tuple[int, int] = (0, 0)) -> None:
        if not self.isVisible():
            self._shadow = _SHADOW if system.has_compositor() else 0
        self.setMinimumSize(least[0] + 2 * self._margin, least[1] + 2 * self._margin)
        self.setGeometry(panel.marginsAdded(self._margins))
        self._lay_out_frame()

    @property
    def _margin(self) -> int:
        return 0 if self.isMaximized() else self._shadow

    @property
    def _margins(self) -> QMargins:
        return QMargins(self._margin, self._margin, self._margin, self._margin)

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.LayoutRequest:
            self.content_changed.emit()
        elif kind == QEvent.Type.WindowStateChange:
            self._lay_out_frame()
            self.update()
        elif kind in (QEvent.Type.Move, QEvent.Type.Resize):
            self.moved_or_resized.emit()
        elif kind == QEvent.Type.Show and not event.spontaneous():
            self._painted = False
            system.platform().before_showing(self)
        elif kind == QEvent.Type.Hide and not event.spontaneous():
            system.platform().after_hiding(self)
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out_frame()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            system.platform().after_first_paint(self)
            self.first_painted.emit()
        panel, fill = self.rect().marginsRemoved(self._margins), color(Color.WINDOW)
        if not self._margin:
            fill.setAlpha(255)
        inner = panel.adjusted(1, WINDOW_RADIUS, -1, -WINDOW_RADIUS)
        with paint.painting(self) as painter:
            if not self._margin or inner.contains(event.rect()):
                # Fill one extra pixel, because at 150% scaling an edge can fall inside a pixel and half cover it.
                painter.fillRect(paint.grown(QRectF(event.rect()), 1), fill)
            else:
                paint.shadow(painter, QRectF(panel), WINDOW_RADIUS, _SHADOW)
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
                paint.box(painter, QRectF(panel), WINDOW_RADIUS, fill)
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            if not (inner.contains(event.rect()) or self.isMaximized()):
                paint.box(painter, QRectF(panel), WINDOW_RADIUS, None, color(Color.BORDER))

    def _lay_out_frame(self) -> None:
        panel = self.rect().marginsRemoved(self._margins)
        self.content.setGeometry(panel.adjusted(1, 1, -1, -1))
        for grip in self._grips:
            grip.follow(panel)
            grip.setVisible(not self.isMaximized())
        if self._margin or self.isMaximized():
            self.clearMask()
            system.platform().blur_behind(self, panel.adjusted(5, 5, -5, -5))
        elif not system.has_compositor():
            # With no compositor to blend the corners, a mask cuts them off.
            self.setMask(edges.rounded_region(panel, WINDOW_RADIUS))

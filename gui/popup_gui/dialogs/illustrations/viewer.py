"""Shows a picture as large as the screen allows.

The viewer is a popup, like a menu. It takes all key presses while it is open, so none of them can answer the request.
"""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.dialogs.illustrations.canvas import Canvas
from popup_gui.look import edges, icons, paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import WINDOW_RADIUS, Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.guarding import report_uncovering
from popup_gui.widgets.keys import Keymap, chord_of
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import column, row
from popup_gui.widgets.shortcut_bar import ShortcutBar
from popup_protocol.kinds.view import Image
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

_BAR = 44
_MARGIN = 16
_PAN = 120
# The largest factor by which a small picture is scaled up.
_MOST_SCALE = 2


class Viewer(QWidget):
    def __init__(self, parent: QWidget, tr: Translate, pictures: Sequence[Image], index: int) -> None:
        kinds = Qt.WindowType
        super().__init__(parent, kinds.Popup | kinds.FramelessWindowHint | kinds.NoDropShadowWindowHint)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # The click that closes the viewer must not also reach the widget under the pointer.
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        report_uncovering(self)
        self._tr = tr
        self._pictures = pictures
        self._index = index
        self._caption = Label("", font(14, BOLD))
        self._shortcuts = ShortcutBar(centered=True)
        self._shortcuts.set_live(True)
        heading = row(self._caption, None, QuietButton(icons.close, tr("Close"), self.close))
        column(heading, None, self._shortcuts, margins=(_MARGIN, 10, 12, 12), on=self)
        self._place(parent.window())
        self._go_by(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Ignore auto-repeat for closing, or holding Z would close the viewer right after opening it.
        if (act := self._keymap().get(chord_of(event))) and not (event.isAutoRepeat() and act == self.close):
            act()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._room.contains(event.position()):
            self._toggle_size()
        else:
            super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._pan(event.angleDelta().x(), event.angleDelta().y())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not system.has_compositor():
            self.setMask(edges.rounded_region(self.rect(), WINDOW_RADIUS))

    def paintEvent(self, event: QPaintEvent) -> None:
        place = self._room
        if self._is_actual_size:
            place = QRectF(QPointF(), self._actual_size)
            place.moveCenter(self._room.center() + self._offset)
        with paint.painting(self) as painter:
            paint.box(painter, QRectF(self.rect()), WINDOW_RADIUS, color(Color.SHEET), color(Color.BORDER))
            painter.setClipRect(self._room)
            self._canvas.draw(painter, place, px(6), _MOST_SCALE)

    @property
    def _room(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_MARGIN, px(_BAR), -_MARGIN, -px(_BAR))

    @property
    def _actual_size(self) -> QSizeF:
        return self._canvas.fitted(QSizeF(1e9, 1e9), 1 / self.devicePixelRatioF())

    @property
    def _is_reduced(self) -> bool:
        return self._canvas.fitted(self._room.size(), _MOST_SCALE).width() < self._actual_size.width() - 1

    def _place(self, window: QWidget) -> None:
        """Size the viewer to fit every picture, and centre it on the window without leaving the screen."""
        screen = window.screen().availableGeometry().adjusted(24, 24, -24, -24)
        frame = QSize(2 * _MARGIN, 2 * px(_BAR))
        room = QSizeF(screen.size() - frame)
        size = QSize(px(380), px(120))
        for image in self._pictures:
            size = size.expandedTo(Canvas(self, self._tr, image.picture).fitted(room, _MOST_SCALE).toSize())
        place = QRect(screen.topLeft(), (size + frame).boundedTo(screen.size()))
        place.moveCenter(window.geometry().center())
        place.moveLeft(max(screen.left(), min(place.left(), screen.right() + 1 - place.width())))
        place.moveTop(max(screen.top(), min(place.top(), screen.bottom() + 1 - place.height())))
        self.setGeometry(place)

    def _keymap(self) -> Keymap:
        keys: Keymap = {**dict.fromkeys(("Z", "Esc", "Enter"), self.close), "Space": self._toggle_size}
        if not self._is_actual_size:
            return {**keys, "Left": partial(self._go_by, -1), "Right": partial(self._go_by, 1)}
        steps = {"Left": (1, 0), "Right": (-1, 0), "Up": (0, 1), "Down": (0, -1), "PageUp": (0, 5), "PageDown": (0, -5)}
        return {**keys, **{key: partial(self._pan, x * _PAN, y * _PAN) for key, (x, y) in steps.items()}}

    def _go_by(self, places: int) -> None:
        self._index = (self._index + places) % len(self._pictures)
        image = self._pictures[self._index]
        caption = one_line(image.label)
        count = f"{self._index + 1}/{len(self._pictures)}  " if len(self._pictures) > 1 else ""
        self._caption.setText(count + caption)
        self.setAccessibleName(caption)
        self._canvas = Canvas(self, self._tr, image.picture)
        self._show_size(actual=False)

    def _toggle_size(self) -> None:
        self._show_size(self._is_reduced and not self._is_actual_size)

    def _show_size(self, actual: bool) -> None:
        tr = self._tr
        self._is_actual_size = actual
        self._offset = QPointF()
        # Scroll to the top of the picture, because a screenshot of a page is read from the top.
        self._pan(0, 1e9)
        if actual:
            hints = [("← ↑ ↓ →", tr("move")), (tr("Space"), tr("fit"))]
        else:
            hints = [("← →", tr("other pictures"))] if len(self._pictures) > 1 else []
            hints += [(tr("Space"), tr("actual size"))] if self._is_reduced else []
        self._shortcuts.set_hints([*hints, ("Esc", tr("go back"))])

    def _pan(self, x: float, y: float) -> None:
        slack = ((self._actual_size - self._room.size()) / 2).expandedTo(QSizeF(0, 0))
        self._offset = QPointF(
            max(-slack.width(), min(self._offset.x() + x, slack.width())),
            max(-slack.height(), min(self._offset.y() + y, slack.height())),
        )
        self.update()

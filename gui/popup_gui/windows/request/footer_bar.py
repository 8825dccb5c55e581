"""The bar drawn over a dialog's footer. It says how to focus the window, or why a key did nothing."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAccessible, QAccessibleEvent, QCursor, QEnterEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from popup_gui.look.motion import shake
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import TINT, Color
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import row
from popup_gui.widgets.shortcut_bar import ShortcutBar, key_cap
from popup_gui.widgets.side_panes import bottom_box

_LEAST_HEIGHT, _MOST_HEIGHT = 40, 64
_HINT_MS = 2500


class FooterBar(QWidget):
    """An orange bar that covers the footer instead of taking room, so that nothing moves when the bar comes or goes.

    In `advice`, each word between backticks is drawn as a key.
    """

    def __init__(self, over: QWidget, reason: str, advice: str) -> None:
        super().__init__(over)
        self._over = over
        self.setAccessibleName(f"{reason} {advice.replace('`', '')}".strip())
        self._face = face = QWidget()
        self._reason = _words(reason)
        parts = [(key_cap if place % 2 else _words)(part.strip()) for place, part in enumerate(advice.split("`"))]
        self._advice_width = sum(part.sizeHint().width() + px(3) for part in parts) + px(24)
        row(None, self._reason, *parts, None, margins=(8, 0, 8, 0), on=face).setSpacing(px(3))
        row(face, on=self)
        over.installEventFilter(self)
        self._cover_footer()
        self.show()
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))

    def insist(self) -> None:
        """Shake the bar, to show that a key was just ignored."""
        shake(self, lambda by: self.move(by, self.y()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.LayoutRequest):
            self._cover_footer()
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        bottom_box(self, Color.COVER)
        bottom_box(self._face, (Color.ORANGE, TINT), Color.LINE)
        # In a narrow window, hide the reason and keep the advice.
        self._reason.setVisible(self._reason.sizeHint().width() + self._advice_width <= self.width())

    def _cover_footer(self) -> None:
        over = self._over
        # Derive the footer's height from the position of the shortcut bar, which is centred in the footer.
        bars = [bar for bar in over.findChildren(ShortcutBar) if bar.isVisibleTo(over)]
        middle = max((bar.mapTo(over, bar.rect().center()).y() for bar in bars), default=over.height())
        height = max(px(_LEAST_HEIGHT), min(2 * (over.height() - middle), px(_MOST_HEIGHT)))
        self.setGeometry(0, over.height() - height, over.width(), height)


class KeyHint(FooterBar):
    """A bar that says why a key did nothing. It hides after a moment, or when the pointer enters it."""

    def __init__(self, over: QWidget, reason: str, advice: str) -> None:
        self._pointer = QCursor.pos()
        super().__init__(over, reason, advice)
        QTimer.singleShot(_HINT_MS, self, self.hide)

    def enterEvent(self, event: QEnterEvent) -> None:
        # Check that the pointer moved, because Qt also sends an enter event when the bar appears under it.
        if event.globalPosition().toPoint() != self._pointer:
            self.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()


def _words(text: str) -> QWidget:
    return Label(text, font(12), Color.ORANGE_TEXT, inset=2)

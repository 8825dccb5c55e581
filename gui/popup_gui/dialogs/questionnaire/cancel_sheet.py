"""Asks before a questionnaire or a review is cancelled, and takes the reason."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from PySide6.QtCore import QEvent, QRect, QRectF
from PySide6.QtGui import QMouseEvent, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from popup_gui.look import paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import WINDOW_RADIUS, Color
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.field import Field, FieldContext
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import column, row
from popup_gui.widgets.shortcut_bar import ShortcutBar


class Cancellable(Protocol):
    cancel_reason: str

    def write_cancel_reason(self, text: str) -> None: ...


class CancelSheet(QWidget):
    def __init__(
        self,
        over: QWidget,
        draft: Cancellable,
        context: FieldContext,
        go_back: Callable[[], None],
        cancel: Callable[[], None],
        leaves_to_terminal: bool = False,
    ) -> None:
        """With `leaves_to_terminal`, the request is a host's own prompt, which the host then asks by itself."""
        super().__init__(over)
        tr = context.tr
        if leaves_to_terminal:
            heading, why = tr("Answer in the terminal?"), tr("Nothing that you wrote here is sent.")
            action, hint = tr("Answer in the terminal"), tr("answer in the terminal")
        else:
            heading, why = tr("Cancel without answering?"), tr("Tell the agent why, if you like.")
            action, hint = tr("Cancel request"), tr("cancel request")
        self.setAccessibleName(heading)
        # A cancelled request returns no files.
        self.field = Field(replace(context, attach=None), why, draft.cancel_reason, draft.write_cancel_reason, lines=2)
        self.buttons = Button(tr("Go back"), go_back), Button(action, cancel, Look.PRIMARY)
        self.buttons[1].decisive = True
        shortcuts = ShortcutBar(centered=True)
        shortcuts.set_hints([("Enter", hint), ("Esc", tr("go back"))])
        shortcuts.set_live(True)
        self._shortcuts = shortcuts
        shortcuts.setParent(self)
        self._card = QWidget(self)
        words = Label(self.accessibleName(), font(16, BOLD)), 3, Label(why, font(12), Color.SECONDARY)
        column(*words, 3, self.field, 8, row(None, *self.buttons), margins=(16, 20, 16, 16), on=self._card)
        if leaves_to_terminal:
            # No reason can go to a terminal. Focusing the hidden field focuses the button instead.
            self.field.hide()
            self.field.setFocusProxy(self.buttons[1])
        self._shade = Tween(self)
        self._shade.run(0.7, 1)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            width, height = min(px(420), self.width() - 32), min(self._card.sizeHint().height(), self.height() - 16)
            self._card.setGeometry((self.width() - width) // 2, (self.height() - height) * 2 // 5, width, height)
            self._shortcuts.setGeometry(QRect(0, self._card.geometry().bottom() + 16, self.width(), px(20)))
            self.update()
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def paintEvent(self, event: QPaintEvent) -> None:
        card, scrim = QRectF(self._card.geometry()), QPainterPath()
        # Rounded like the window at the bottom. The top corners lie outside.
        scrim.addRoundedRect(QRectF(self.rect()).adjusted(0, -20, 0, 0), WINDOW_RADIUS - 1, WINDOW_RADIUS - 1)
        with paint.painting(self) as painter:
            painter.fillPath(scrim, color(Color.SCRIM, self._shade.value))
            paint.shadow(painter, card, 14, 18)
            paint.box(painter, card, 14, color(Color.SHEET), color(Color.BORDER))

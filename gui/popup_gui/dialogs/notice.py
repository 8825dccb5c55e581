"""The content of a toast, which shows a message from the `notify-user` tool."""

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QMouseEvent, QPaintEvent, QResizeEvent

from popup_gui.dialogs.dialog import Dialog
from popup_gui.hub.drafts.draft import Draft
from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.layout import wraps
from popup_gui.widgets.links import LinkedParagraph, link_addresses, open_link
from popup_gui.widgets.text import Text
from popup_protocol.kinds.notice import KIND, Notice
from popup_protocol.text.visible import beginning, one_line

_LEVELS = {
    "info": (icons.info, Color.BLUE),
    "success": (icons.check, Color.GREEN),
    "warning": (icons.warning, Color.ORANGE),
    "error": (icons.warning, Color.RED),
}
# A longer message is truncated, and the "Show all" button reveals the rest.
_MOST_LINES, _MOST_CHARACTERS = 5, 280
_TOPIC_WIDTH = 270
_MOST_EXPANDED_HEIGHT = 260


class NoticeDialog(Dialog[Draft[Notice]]):
    kind = KIND

    def __init__(self, draft: Draft[Notice], context: FieldContext) -> None:
        super().__init__(draft, context)
        notice = draft.request
        shown, is_cut = beginning(notice.message.lstrip(" \t\r\n"), _MOST_CHARACTERS, _MOST_LINES)
        self._message = LinkedParagraph(shown, font(13), notice.message.lstrip(" \t\r\n"))
        self._indent = px(42)
        under_way = notice.progress is not None and notice.progress < 100
        self.lingers_seconds = 60 if under_way else 15 if notice.level in ("warning", "error") else 7
        self.setAccessibleName(one_line(notice.topic))
        self.setAccessibleDescription(shown)
        wraps(self)
        self._topic_is_cut = paint.text_width(self.accessibleName(), font(14, BOLD)) > px(_TOPIC_WIDTH)
        self._whole: Text | None = None
        self._more: QuietButton | None = None
        if is_cut or self._topic_is_cut:
            words = context.tr("Show all")
            self._more = QuietButton(icons.chevron, words, self._expand, words, Color.BLUE_TEXT)
            self._more.setParent(self)

    def sizeHint(self) -> QSize:
        return QSize(200, px(40))

    def heightForWidth(self, width: int) -> int:
        bar = 0 if self.draft.request.progress is None else px(20)
        return px(20) + self._message_height(width - self._indent) + bar

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        address = self._message.address_at(event.position() - QPointF(self._indent, px(20)))
        if address and self._whole is None:
            open_link(address)
        # Pass the click on, so that it also closes the toast.
        event.ignore()

    def _message_height(self, width: int) -> int:
        if self._whole:
            return min(self._whole.heightForWidth(width + RING), px(_MOST_EXPANDED_HEIGHT))
        return self._message.height(width) + (self._more.sizeHint().height() if self._more else 0)

    def _arrange(self) -> None:
        width = self.width() - self._indent
        if self._whole:
            self._whole.setGeometry(self._indent - RING, px(20), width + RING, self._message_height(width))
        elif self._more:
            self._more.move(self._indent - px(8), px(20) + self._message.height(width))

    def _expand(self) -> None:
        notice = self.draft.request
        self._whole = Text(self.context.tr, font(13))
        self._whole.set_plain(f"{notice.topic}\n\n{notice.message}" if self._topic_is_cut else notice.message)
        link_addresses(self._whole.document())
        self._whole.setParent(self)
        self._whole.show()
        if self._more:
            self._more.hide()
        self.lingers_seconds = 300
        self._arrange()
        self.updateGeometry()
        # Recompute the parent's layout now, because it would otherwise report the toast's old height.
        if (parent := self.parentWidget()) and (layout := parent.layout()):
            layout.activate()
        self.expanded.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        notice, left, width = self.draft.request, self._indent, self.width() - self._indent
        icon, ink = _LEVELS[notice.level]
        with paint.painting(self) as painter:
            disc = QRectF(0, 2, px(32), px(32))
            paint.box(painter, disc, px(16), color(ink, 0.17))
            icons.draw(painter, icon, paint.grown(disc, -px(8)), color(ink))
            heading = QRectF(left, 0, width, px(19))
            paint.label(painter, heading, self.accessibleName(), font(14, BOLD), color(Color.TEXT))
            if self._whole is None:
                self._message.draw(painter, left, px(20), width, color(Color.TEXT))
            if notice.progress is not None:
                line = QRectF(left, self.height() - px(14), width, px(14))
                track = QRectF(left, line.center().y() - 2, width - px(42), 4)
                paint.box(painter, track, 2, color(Color.CONTROL))
                track.setWidth(track.width() * notice.progress / 100)
                paint.box(painter, track, 2, color(ink))
                line.setLeft(line.right() - px(34))
                paint.label(painter, line, f"{int(notice.progress)}%", font(12), color(Color.SECONDARY))


DIALOG = NoticeDialog

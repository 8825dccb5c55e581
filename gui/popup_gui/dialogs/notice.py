"""The dialog for notify-user: one toast."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent

from popup_gui.dialogs.dialog import Dialog
from popup_gui.look import icons, paint
from popup_gui.look.theme import BOLD, color, font, px
from popup_gui.look.tokens import Color
from popup_gui.state.drafts.draft import Draft
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.layout import wraps
from popup_protocol.text import one_line, visible
from popup_protocol.tools.notice import KIND, Notice

_LEVELS = {
    "info": (icons.info, Color.BLUE),
    "success": (icons.check, Color.GREEN),
    "warning": (icons.warning, Color.ORANGE),
    "error": (icons.warning, Color.RED),
}
# The history has the rest.
_MOST_LINES, _MOST_CHARACTERS = 5, 280


class NoticeDialog(Dialog[Draft[Notice]]):
    kind = KIND

    def __init__(self, draft: Draft[Notice], context: FieldContext) -> None:
        super().__init__(draft, context)
        notice = draft.request
        whole = notice.message.strip()
        shown = "\n".join(whole[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
        self._message = paint.Paragraph(visible(shown + "…" * (shown != whole)), font(13))
        self._indent = px(42)
        under_way = notice.progress is not None and notice.progress < 100
        self.lingers_seconds = 60 if under_way else 15 if notice.level in ("warning", "error") else 7
        self.setAccessibleName(one_line(notice.topic))
        self.setAccessibleDescription(visible(shown))
        wraps(self)

    def sizeHint(self) -> QSize:
        return QSize(200, px(40))

    def heightForWidth(self, width: int) -> int:
        bar = 0 if self.draft.request.progress is None else px(20)
        return px(20) + self._message.height(width - self._indent) + bar

    def paintEvent(self, event: QPaintEvent) -> None:
        notice, left, width = self.draft.request, self._indent, self.width() - self._indent
        icon, ink = _LEVELS[notice.level]
        with paint.painting(self) as painter:
            disc = QRectF(0, 2, px(32), px(32))
            paint.box(painter, disc, px(16), color(ink, 0.17))
            icons.draw(painter, icon, paint.grown(disc, -px(8)), color(ink))
            paint.label(
                painter, QRectF(left, 0, width, px(19)), self.accessibleName(), font(14, BOLD), color(Color.TEXT)
            )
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

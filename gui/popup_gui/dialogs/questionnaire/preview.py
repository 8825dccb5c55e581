"""The pane that shows the focused option's preview."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from popup_gui.language import Translate
from popup_gui.look import paint
from popup_gui.look.theme import color, font, px
from popup_gui.look.tokens import CARD_RADIUS, GUTTER, RING, Color
from popup_gui.widgets.text import Text
from popup_protocol.tools.questionnaire import Option


class Preview(QWidget):
    def __init__(self, tr: Translate, options: Sequence[Option]) -> None:
        super().__init__()
        self._options = options
        self._nothing = tr("No preview")
        self._shown: int | None = None
        self._text = Text(tr, font(13))
        self._text.setParent(self)
        self._text.fade.wanted = False
        self._text.setAccessibleName(tr("Preview"))
        # Sized for the longest, so that the window holds still as the focus moves.
        self._lines = max((option.preview or "").count("\n") for option in options)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def show_option(self, index: int) -> None:
        if index != self._shown:
            self._shown = index
            preview = self._options[index].preview if index < len(self._options) else None
            self._text.set_markdown(preview or "", boxes_code=False).setVisible(bool(preview))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(200, px(min(420, max(150, 50 + 19 * self._lines))))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, px(130))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._text.setGeometry(self.rect().adjusted(RING + 10, RING + 7, -RING - GUTTER - 2, -RING - 7))

    def paintEvent(self, event: QPaintEvent) -> None:
        face = QRectF(self.rect()).adjusted(RING, RING, -RING - GUTTER, -RING)
        with paint.painting(self) as painter:
            paint.box(painter, face, CARD_RADIUS, color(Color.WELL), color(Color.LINE))
            if self._text.isHidden():
                paint.label(painter, face, self._nothing, font(13), color(Color.SECONDARY), paint.CENTER)

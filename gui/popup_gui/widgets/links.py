"""Turns URLs in plain text into links. A link's target is always exactly its visible text."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QPointF, QUrl
from PySide6.QtGui import QDesktopServices, QFont, QTextCharFormat, QTextCursor, QTextDocument, QTextLine

from popup_gui.look import paint
from popup_gui.look.theme import color
from popup_gui.look.tokens import Color

# Only ASCII addresses are links, so that look-alike letters cannot imitate another host.
_ADDRESS = re.compile(r"(?<![A-Za-z0-9])https?://[A-Za-z0-9](?:[!#-&*-;=?-Z_a-z~]|\([\w%-]{0,200}\)){0,2000}", re.ASCII)


def open_link(address: QUrl | str) -> None:
    """Open a web address in the browser. Ignore any other kind of address, because it could start a program."""
    if (url := QUrl(address)).scheme() in ("http", "https"):
        QDesktopServices.openUrl(url)


def addresses_in(text: str) -> Iterator[tuple[int, str]]:
    """Yield the start offset and text of each URL. Offsets are in UTF-16 units, as Qt expects."""
    counted = position = 0
    for match in _ADDRESS.finditer(text):
        position += len(text[counted : match.start()].encode("utf-16-le", "replace")) // 2
        counted = match.start()
        following = text[match.end() : match.end() + 1]
        # Skip a match that is followed by a non-ASCII letter, because it is only the start of a longer address.
        # CJK characters are allowed there, because those languages put no space after an address.
        if not (following.isalnum() and following < "\u2e80"):
            yield position, match[0].rstrip(".,:;!?*_~")


def link_addresses(document: QTextDocument) -> None:
    cursor = QTextCursor(document)
    for start, address in addresses_in(document.toRawText()):
        cursor.setPosition(start)
        cursor.setPosition(start + len(address), QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(_link_format(address))


class LinkedParagraph(paint.Paragraph):
    def __init__(self, text: str, font: QFont, whole: str) -> None:
        """Show `text`, which is the beginning of `whole`. A URL that is cut off in `text` does not become a link."""
        super().__init__(text, font)
        real = {address for _, address in addresses_in(whole[: len(text) + 2100])}
        self._links = [(start, address) for start, address in addresses_in(self._layout.text()) if address in real]
        ranges = [paint.format_range(start, len(address), _link_format(address)) for start, address in self._links]
        self._layout.setFormats(ranges)

    def address_at(self, point: QPointF) -> str | None:
        """Return the URL under a point, or None. This uses the line layout from the last paint."""
        number = int(point.y() // self.line_height)
        if not (self._links and 0 <= number < self._layout.lineCount()):
            return None
        line = self._layout.lineAt(number)
        if not line.naturalTextRect().left() <= point.x() <= line.naturalTextRect().right():
            return None
        at = line.xToCursor(point.x(), QTextLine.CursorPosition.CursorOnCharacter)
        return next((address for start, address in self._links if start <= at < start + len(address)), None)


def _link_format(address: str) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setAnchor(True)
    look.setAnchorHref(address)
    look.setFontUnderline(True)
    look.setForeground(color(Color.BLUE_TEXT))
    return look

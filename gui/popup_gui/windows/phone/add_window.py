"""The "Add a phone" window, which shows the pairing code. With a desktop, only this window can approve a phone."""

from urllib.parse import urlsplit

import segno
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QFont, QImage, QKeyEvent, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from popup_gui.attention.guard import Role
from popup_gui.hub.phone.phone import Phone
from popup_gui.look import paint
from popup_gui.look.theme import MEDIUM, font, px
from popup_gui.look.tokens import CARD_RADIUS, GUTTER, Color
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline, Label
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.scrolling import PageArea
from popup_gui.widgets.text import Text
from popup_gui.windows.request.input_filter import InputFilter
from popup_gui.windows.small_window import SmallWindow
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line
from popup_protocol.wire.phone import PairingView

_CODE_SIDE = 190


class AddPhoneWindow(SmallWindow):
    """The window for pairing a phone.

    Its input guard drops stray keys and clicks. The No button has the focus at first, and Enter works only after the
    person presses Tab or clicks.
    """

    closed = Signal()
    draft = None

    def __init__(self, phone: Phone, tr: Translate) -> None:
        super().__init__()
        self._phone = phone
        self._tr = tr
        self._shown: object = None
        self._problem = ""
        self._buttons: list[Button] = []
        self.input = InputFilter(self, self, guards_every_click=False)
        phone.begin_pairing()
        self.follow()

    def present(self) -> None:
        # Guard the input, because a command can open this window while the person is typing elsewhere.
        if not self.isActiveWindow():
            self.input.takes_focus()
        self.input.appeared()
        super().present()

    def follow(self) -> None:
        phone = self._phone
        if phone.pairing is None:
            phone.begin_pairing()
        if self._shown != (state := (phone.pairing, phone.reach, self._problem)):
            self._shown = state
            self._build(phone.pairing)
            self.input.guard.request_changed()
            self.input.appeared()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._phone.decline()
        self.closed.emit()

    # The interface that `InputFilter` uses.

    def keymap(self) -> Keymap:
        return {"Esc": self.close, "Enter": self._press, "Tab": self._next_button, "Shift+Tab": self._next_button}

    def role_of(self, chord: str, types: bool) -> Role:
        roles = {"Enter": Role.DECIDES, "Esc": Role.DECLINES, "Tab": Role.TAKES_UP, "Shift+Tab": Role.TAKES_UP}
        return roles.get(chord, Role.OTHER)

    def is_part_of_request(self, widget: QWidget) -> bool:
        return True

    def is_summon_key(self, event: QKeyEvent) -> bool:
        return False

    def _press(self) -> None:
        self._buttons[0].click()

    def _next_button(self) -> None:
        self._buttons.append(self._buttons.pop(0))
        self._buttons[0].setFocus()

    # Methods that build the window's content.

    @property
    def _is_for_this_computer(self) -> bool:
        """Whether the phone's page is served only on localhost, so that only a browser on this computer can pair."""
        serving = self._phone.serving
        return serving is not None and urlsplit(serving.url).hostname in ("localhost", "127.0.0.1", "::1")

    def _build(self, pairing: PairingView | None) -> None:
        tr, phone = self._tr, self._phone
        sheet, area, decision = QWidget(), PageArea(), column(margins=(16, 0, 16, 16))
        above = column(margins=(16, 16, 16 - GUTTER, 4), on=sheet)
        self._buttons = [Button(tr("Close"), self.close)]
        if pairing is None:
            words = phone.reach.words(tr) if phone.reach else tr("The phone is off. Turn it on in Settings → Phone.")
            parts = [self._text(words, font(14), Color.TEXT)]
        elif pairing.state in ("open", "asking"):
            parts = self._invitation(pairing)
        elif pairing.state == "admitted":
            added = tr("“{name}” has been added.").format(name=one_line(pairing.name, 60))
            parts = [
                self._text(added, font(16, MEDIUM), Color.GREEN_TEXT),
                self._text(tr("Now allow alerts on its page.")),
            ]
        else:
            endings = {
                "declined": tr("No phone was added."),
                "expired": tr("The code has expired."),
                "guessed": tr("Five wrong codes were tried, so this one no longer works."),
            }
            parts = [self._text(endings[pairing.state], font(14), Color.TEXT)]
            self._buttons.append(Button(tr("Make a new code"), phone.begin_pairing, Look.PRIMARY))
        is_inviting = pairing is not None and pairing.state in ("open", "asking")
        above.addLayout(column(0 if is_inviting and not self._is_for_this_computer else None, *parts, None))
        hints: list[QWidget] = []
        if pairing and pairing.state == "asking":
            # Keep the question outside the scroll area, so that it is visible whenever the "Add it" button is.
            decision.addLayout(column(*self._question(pairing)))
            add = Button(tr("Add it"), lambda: self._admit(pairing.digits), Look.PRIMARY)
            add.decisive = True
            self._buttons = [Button(tr("No"), phone.decline), add]
            hints.append(hint := Label(tr("Click again to add it"), font(12, MEDIUM), Color.ORANGE_TEXT))
            hint.hide()
            self.input.click_dropped.connect(hint.show)
        area.setWidget(sheet)
        # While waiting for a phone, keep buttons away from where "Add it" will appear, to prevent an accidental click.
        footer = (*self._buttons, None) if pairing and pairing.state == "open" else (*hints, None, *self._buttons)
        body = column(Growing(area), decision, Hairline(), row(*footer, margins=(12, 8, 12, 8)))
        # When pairing a local browser, open at the screen's edge, so as not to cover the browser's Pair button.
        self.opens_at_edge = self._is_for_this_computer
        height = 280 if self._is_for_this_computer else 560 if phone.reach and phone.reach.fingerprint else 500
        self.fill(tr, tr("Add a phone"), body, 380, height)
        self._buttons[0].setFocus()

    def _invitation(self, pairing: PairingView) -> list[QWidget]:
        tr, reach = self._tr, self._phone.reach
        parts: list[QWidget] = []
        if self._is_for_this_computer:
            how = tr("In a browser on this computer, open\n{address}\nand type this code within five minutes.")
        else:
            how = tr("Or open {address} and type")
            parts += [
                _code_picture(pairing.link, tr("QR code"), self.devicePixelRatioF()),
                self._text(tr("Scan this with the phone's camera.\nIt works once, for five minutes.")),
            ]
        if pairing.state == "open":
            address = pairing.link.partition("/#")[0]
            parts += [
                self._text(how.format(address=address)),
                self._text(pairing.code, font(18, MEDIUM, mono=True), Color.TEXT),
            ]
            if reach and reach.fingerprint:
                advice = tr("The phone will warn about the certificate. Go on only if its SHA-256 fingerprint is")
                halves = f"{reach.fingerprint[:47]}\n{reach.fingerprint[48:]}"
                parts += [self._text(advice), self._text(halves, font(11, mono=True), Color.TEXT)]
            elif not self._is_for_this_computer:
                parts.append(self._text(tr("On an iPhone, add the page to the Home Screen, and type the code there.")))
            if reach and reach.cause not in (None, "starting"):
                parts.append(self._text(reach.words(tr), ink=Color.ORANGE_TEXT))
            parts += self._warnings()
        return parts

    def _question(self, pairing: PairingView) -> list[QWidget]:
        question = self._tr("Does “{name}” show these digits?").format(name=one_line(pairing.name, 60))
        return [
            self._text(question, font(14), Color.TEXT),
            self._text(pairing.digits, font(30, mono=True), Color.TEXT),
            *self._warnings(),
        ]

    def _warnings(self) -> list[QWidget]:
        serving, warnings = self._phone.serving, [self._problem]
        # Warn if the proxy's address was set from the command line, because an agent could have run that command, and a
        # proxy can alter the scripts of the phone's page.
        if serving and serving.by_command and serving.url.startswith("https://"):
            words = self._tr("A command chose the address {address}. Go on only if it is yours.")
            warnings.append(words.format(address=serving.url))
        return [self._text(warning, ink=Color.ORANGE_TEXT) for warning in warnings if warning]

    def _text(self, words: str, typeface: QFont | None = None, ink: Color = Color.SECONDARY) -> QWidget:
        return Text(self._tr, typeface or font(12), ink, paint.CENTER).set_plain(words)

    def _admit(self, digits: str) -> None:
        try:
            self._phone.admit(digits)
        except OSError as error:
            self._problem = self._tr("That could not be saved. {problem}").format(problem=error)
            self._phone.changed()


def _code_picture(link: str, name: str, ratio: float) -> QWidget:
    """Draw the QR code. It is black on white in both themes, with whole pixels per square, so that cameras read it."""
    rows = list(segno.make_qr(link).matrix_iter(border=4))
    squares = bytes(0 if is_dark else 255 for line in rows for is_dark in line)
    side = len(rows) * round(min(px(_CODE_SIDE), _CODE_SIDE * 1.2) * ratio / len(rows))
    image = QImage(squares, len(rows), len(rows), len(rows), QImage.Format.Format_Grayscale8).scaled(side, side)
    picture = QPixmap(side, side)
    picture.fill(Qt.GlobalColor.transparent)
    with paint.painting(picture) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(image)
        painter.drawRoundedRect(picture.rect(), CARD_RADIUS * ratio, CARD_RADIUS * ratio)
    picture.setDevicePixelRatio(ratio)
    label = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
    label.setPixmap(picture)
    label.setContentsMargins(0, 0, 0, 8)
    label.setAccessibleName(name)
    return label

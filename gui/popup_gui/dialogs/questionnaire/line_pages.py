"""The pages for questions whose answer is a number or a secret, typed into a single-line field."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from popup_gui import system
from popup_gui.dialogs.questionnaire.page import QuestionPage
from popup_gui.look import icons
from popup_gui.look.theme import font
from popup_gui.look.tokens import Color
from popup_gui.widgets.button import QuietButton
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Words
from popup_gui.widgets.layout import Item, beside_gutter
from popup_gui.widgets.line_field import LineField
from popup_gui.widgets.shortcut_bar import Hint
from popup_protocol.system import core_dumps
from popup_protocol.text import numerals
from popup_protocol.text.visible import one_line


class LinePage(QuestionPage):
    """The base class of pages with a single-line field and a feedback message below it."""

    _field: LineField

    def _lay_out_field(self, icon: icons.Icon, *below: Item, how: str = "", placeholder: str = "") -> None:
        hint = one_line(self._input.placeholder or placeholder)
        self._field = LineField(self._context.tr, self.accessibleName(), self._text, self._typed, hint)
        self._remark = Words(font(12))
        self._lay_out(icon, beside_gutter(self._field), beside_gutter(self._remark), *below, self.note, None, how=how)
        if self._text and self._text == self._draft.starting(self._step).text and self._question.type != "path":
            # Select the suggested answer, so that typing replaces it.
            self._field.editor.selectAll()

    def keymap(self) -> Keymap:
        if self._field.has_cursor:
            return {"Up": self.setFocus, "Enter": self._go_on}
        return {"Down": self.take_focus, "N": self.note.open}

    def hints(self) -> list[Hint]:
        tr = self._context.tr
        if not self._field.has_cursor:
            return [("↓", tr("type")), ("N", tr("add a note")), ("Esc", tr("cancel"))]
        onward = tr("skip") if self._draft.is_skipped(self._step) else tr("next")
        return [("Enter", onward), *self._own_hints(), ("Esc", tr("cancel"))]

    def _own_hints(self) -> list[Hint]:
        return []

    def _typed(self, text: str) -> None:
        self._draft.write(text)
        self._explain()

    def _explain(self) -> None:
        """Update the message below the field, after the text has changed."""

    def _say(self, text: str, ink: Color = Color.SECONDARY) -> None:
        self._remark.say(text, ink)
        self._field.set_faulty(ink is Color.RED_TEXT)
        self._field.editor.setAccessibleDescription(text)


class NumberPage(LinePage):
    def _build(self) -> None:
        self._lay_out_field(icons.number)
        self._field.editor.setInputMethodHints(Qt.InputMethodHint.ImhPreferNumbers)
        self._explain()

    def holds_back(self) -> bool:
        is_faulty = bool(self._text.strip()) and not self._draft.is_answered(self._step)
        if is_faulty:
            self.insist_on_a_choice()
        return is_faulty

    def insist_on_a_choice(self) -> None:
        self._explain(insists=True)

    def _explain(self, insists: bool = False) -> None:
        """Show feedback on the typed number. An error is grey during typing, and red if `insists` is set."""
        tr, typed = self._context.tr, self._text.strip()
        try:
            number = self._draft.number(self._step)
        except numerals.BadNumber as bad:
            self._say(
                self._reason(bad.fault) if typed or insists else "", Color.RED_TEXT if insists else Color.SECONDARY
            )
        else:
            plain = numerals.plain(number)
            self._say("" if plain == typed else tr("The answer will be {number}").format(number=one_line(plain, 120)))

    def _reason(self, fault: numerals.Fault) -> str:
        tr, mark, written = self._context.tr, self._draft.decimal_mark, self._draft.written
        if fault == "ambiguous":
            typed = numerals.halfwidth(self._text)
            whole, fraction = typed.replace(",", "").replace(".", ""), typed.replace(",", mark).replace(".", mark)
            words = tr("This can be read in two ways. Type {whole} or {fraction}")
            return words.format(whole=whole, fraction=fraction)
        return {
            "not a number": tr("This is not a number yet."),
            "decimal comma": tr("Use a point for decimals, as in 1.5"),
            "too small": tr("It must be at least {least}."),
            "too large": tr("It must be at most {most}."),
        }[fault].format(least=written(self._input.least or 0), most=written(self._input.most or 0))


class SecretPage(LinePage):
    def _build(self) -> None:
        core_dumps.forbid()
        tr = self._context.tr
        self._lay_out_field(icons.lock)
        self._show = QuietButton(icons.eye, tr("Show"), self._toggle, tr("Show"))
        self._hide = QuietButton(icons.eye, tr("Hide"), self._toggle, tr("Hide"))
        self._field.add_button(self._show)
        self._field.add_button(self._hide)
        self._reveal(False)
        self._explain()

    def keymap(self) -> Keymap:
        return {**super().keymap(), "Ctrl+S": self._toggle}

    def holds_back(self) -> bool:
        """Block the next step while a required secret is empty. Otherwise an extra Enter would skip this page, and the
        person would type the secret into the next page's unmasked field.
        """
        return not self._question.optional and not self._draft.is_answered(self._step)

    def _own_hints(self) -> list[Hint]:
        tr = self._context.tr
        return [(f"{system.CTRL_NAME} S", tr("hide") if self._show.isHidden() else tr("show"))]

    def _toggle(self) -> None:
        self._reveal(not self._show.isHidden())

    def _reveal(self, shown: bool) -> None:
        editor, hints = self._field.editor, Qt.InputMethodHint
        editor.setEchoMode(QLineEdit.EchoMode.Normal if shown else QLineEdit.EchoMode.Password)
        # Set these hints even while the secret is unmasked, or an input method would add it to its dictionary.
        editor.setInputMethodHints(hints.ImhHiddenText | hints.ImhSensitiveData | hints.ImhNoPredictiveText)
        self._show.setHidden(shown)
        self._hide.setHidden(not shown)

    def _explain(self) -> None:
        tr = self._context.tr
        if self._draft.has_lost_secret(self._step):
            self._say(tr("The window was restarted. A secret is never saved, so type it again."), Color.ORANGE_TEXT)
        elif self._text != self._text.strip():
            self._say(tr("It starts or ends with a space or a line break, which will be sent too."), Color.ORANGE_TEXT)
        else:
            if self._draft.request.hands_secrets_over:
                where = tr("The command that asks gets the secret itself.")
            else:
                where = tr("{host} gets the path of a file that only its user account can read, for one hour.")
            where = where.format(host=one_line(self._draft.asker.host, 40) or tr("The agent"))
            kept = tr("The secret stays out of drafts and the history, so after a crash you must type it again.")
            self._say(f"{where} {kept}")

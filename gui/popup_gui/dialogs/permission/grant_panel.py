"""The panel that lists the permissions which a choice such as "always allow" grants, with an editor for its rules."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy, QWidget

from popup_gui.dialogs.permission.subject import warning_row
from popup_gui.hub.drafts.permission import PermissionDraft, Pick
from popup_gui.look import sheets
from popup_gui.look.theme import font, px
from popup_gui.look.tokens import GUTTER, RING, TINT, Color
from popup_gui.widgets.label import Words
from popup_gui.widgets.layout import column, holder, row, wraps
from popup_gui.widgets.line_field import LineField
from popup_gui.widgets.scrolling import PageArea
from popup_gui.widgets.switches import Segments
from popup_protocol.kinds import permission_view
from popup_protocol.kinds.permission_request import Scope
from popup_protocol.language import Translate


class GrantPanel(PageArea):
    def __init__(self, tr: Translate, draft: PermissionDraft, on_edit: Callable[[], None]) -> None:
        super().__init__()
        self._tr = tr
        self._draft = draft
        self._on_edit = on_edit
        # The editor's tab stops: the rule fields and the duration control. Empty until the editor is opened.
        self.stops: list[QWidget] = []
        self._editor = QWidget()
        # Ignore the editor's preferred width, because a wide editor would push the panel's text past the right edge.
        self._editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._words, self._warning = Words(font(13)), Words(font(13))
        self._warning_row = warning_row(self._warning, Color.ORANGE_TEXT)
        margins = RING + px(8), RING + px(6), RING + px(8), RING + px(6)
        self._sheet = holder(column(self._editor, self._words, self._warning_row, margins=margins))
        sheets.box(self._sheet, (Color.BLUE, TINT / 2), (Color.BLUE, 0.5), px(10), (RING, RING, RING, RING))
        wraps(self)
        self.setWidget(self._sheet)
        self.setAccessibleName(tr("What this grants"))

    def show_grants(self, pick: Pick) -> None:
        tr, grants = self._tr, self._draft.grants_of(pick)
        nothing = [(tr("Write a short rule, or choose Allow once."), False)]
        self._words.say(permission_view.grant_words(grants, tr) or nothing, Color.TEXT)
        self.setAccessibleDescription(self._words.accessibleName())
        warning = permission_view.grant_warnings(grants, tr)
        self._warning.say(warning, Color.ORANGE_TEXT)
        self._warning_row.setVisible(bool(warning))
        self._editor.setVisible(bool(self.stops) and pick == "always")
        self.updateGeometry()

    def open_editor(self) -> None:
        if self.stops:
            return
        tr, draft = self._tr, self._draft
        for index, pattern in enumerate(draft.patterns or draft.offered_patterns):
            name, placeholder = tr("Rule {number}").format(number=index + 1), tr("Left empty, this rule is not added")
            field = LineField(tr, name, pattern, partial(self._pattern_typed, index), placeholder)
            field.editor.setFont(font(13, mono=True))
            self.stops.append(field)
        names = {str(scope): permission_view.scope_names(tr)[scope] for scope in draft.request.scopes}
        offered = draft.scope or draft.request.grants_of("always")[0].scope
        scopes = Segments(names, offered if offered in names else draft.request.scopes[0], self._scope_chosen)
        column(*self.stops, 2, row(scopes, None), px(6), on=self._editor)
        self.stops.append(scopes)

    def heightForWidth(self, width: int) -> int:
        return self._sheet.heightForWidth(width - GUTTER)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def _pattern_typed(self, index: int, text: str) -> None:
        self._draft.write_pattern(index, text)
        self._on_edit()

    def _scope_chosen(self, scope: str) -> None:
        self._draft.set_scope(cast(Scope, scope))
        self._on_edit()

"""The page that shows a notice whose toast the person missed."""

from collections.abc import Callable
from functools import partial

from popup_gui.dialogs.dialog import Dialog, fits_top_bar
from popup_gui.hub.drafts.draft import Draft
from popup_gui.hub.entry import Entry
from popup_gui.look.theme import BOLD, font
from popup_gui.look.tokens import GUTTER
from popup_gui.widgets.button import Button, Look
from popup_gui.widgets.field import FieldContext
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.label import Hairline
from popup_gui.widgets.layout import Growing, column, row
from popup_gui.widgets.links import link_addresses
from popup_gui.widgets.text import Text
from popup_gui.windows.request.agent_page import AgentPage
from popup_gui.windows.request.host import Host
from popup_gui.windows.request.page import PageActions
from popup_gui.windows.template import WindowContext
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.notice import KIND


class NoticePage(AgentPage):
    def __init__(self, context: WindowContext, entry: Entry, actions: PageActions) -> None:
        dismiss = partial(context.hub.unread.remove, [entry])
        dialog = _WholeNotice(entry.draft, context.field_context(entry), dismiss, actions.go_to_terminal)
        super().__init__(context, entry, Host(dialog), actions)
        self._entry = entry

    def follow(self) -> bool:
        entry, tr = self._entry, self.translate
        self.top_bar.show_names(entry.payload.asker.header or tr("Notice"), entry.topic, self.origin)
        return False


class _WholeNotice(Dialog[Draft[ToolRequest]]):
    kind = KIND

    def __init__(
        self, draft: Draft[ToolRequest], context: FieldContext, dismiss: Callable[[], None], follow: Callable[[], None]
    ) -> None:
        super().__init__(draft, context)
        tr, request = context.tr, draft.request
        self._dismiss = dismiss
        self._follow = follow
        self.setAccessibleName(request.topic)
        body = column(4, margins=(20, 0, 20 - GUTTER, 12))
        if not fits_top_bar(request.topic):
            body.addWidget(Text(tr, font(18, BOLD)).set_plain(request.topic))
        body.addWidget(text := Text(tr, font(14)).set_plain(request.transcript()))
        link_addresses(text.document())
        body.addStretch(1)
        self._shortcuts.set_hints([("Enter", tr("go there")), ("Esc", tr("dismiss"))])
        buttons = Button(tr("Dismiss"), dismiss), Button(tr("Go to its terminal"), follow, Look.PRIMARY)
        buttons[0].decisive = True
        column(Growing(body), Hairline(), row(self._shortcuts, *buttons, margins=(20, 8, 12, 8)), on=self)

    def keymap(self) -> Keymap:
        scroll = {"Up": partial(self.scroll_text, -0.15), "Down": partial(self.scroll_text, 0.15)}
        return {**self.reading_keys(), **scroll, "Enter": self._follow, "Esc": self._dismiss}

    def decides(self, chord: str) -> bool:
        return False

    def take_focus(self) -> None:
        self.setFocus()

    def close_requested(self) -> None:
        self._dismiss()

"""The page for one request. It is rebuilt for each request, in that request's language."""

from popup_gui.hub.entry import Entry
from popup_gui.windows.request.agent_page import AgentPage
from popup_gui.windows.request.dialog_host import DialogHost
from popup_gui.windows.request.message_bars import MessageBar
from popup_gui.windows.request.page import PageActions
from popup_gui.windows.request.waiting_strip import WaitingStrip
from popup_gui.windows.template import WindowContext


class RequestView(AgentPage):
    """The page that shows one request, together with the strip that lists the waiting requests."""

    host: DialogHost

    def __init__(self, context: WindowContext, entry: Entry, actions: PageActions) -> None:
        super().__init__(context, entry, DialogHost(context, entry), actions)
        self.entry = entry
        self.strip = WaitingStrip(self.translate, actions.go_to, context.hub.origin)
        self._state: tuple[object, ...] = ()
        self._column.insertWidget(1, self.strip)

    def bars_height(self, width: int) -> int:
        return self.strip.shown_height + super().bars_height(width)

    def follow(self) -> bool:
        tr, entry, before, origin = self.translate, self.entry, self._state, self.origin
        self._state = entry.awaited, entry.held is not None, entry.sender, entry.payload.id
        if self._state != before:
            self.host.follow_entry()
            unsent = tr("The window was restarted. Your answer was not sent.")
            self._set_bar("unsent", MessageBar(unsent) if entry.lost_held_answer else None)
        header = " · ".join(filter(None, (entry.payload.asker.header or self.host.dialog.view.name, origin.title)))
        deadline = entry.deadline if entry.awaited and not entry.held else None
        self.top_bar.show_names(header, entry.topic, origin, deadline)
        if entry.awaited:
            self._purpose.show_words(origin.instruction, origin.host, origin.said)
        return bool(before) and self._state != before and not entry.held

    def keys_from_list(self) -> list[str]:
        # Let the digit keys work from the list, because the request's numbered choices are visible beside it.
        return [key for key in self.host.keymap() if key.isdigit()]

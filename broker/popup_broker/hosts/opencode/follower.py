"""The states of opencode's sessions.

plugin.js adds a `session` field to each event, with the `id`, `title` and `directory` of the top-level session. A
subagent's event keeps the subagent's own id in `properties.sessionID`.
"""

from dataclasses import dataclass, field
from functools import partial

from popup_broker.hosts.common.events import text_of
from popup_broker.hosts.common.scripts import RECEIPT, ScriptFollower
from popup_broker.hosts.common.turns import Tools, Turn, doing_of, first_text, progress_of
from popup_broker.link.board import LiveSession
from popup_broker.link.follower import Event

# When a background subagent ends, opencode resumes its parent agent within this time.
_WAKING_SECONDS = 0.5
_TOOLS: Tools = {
    "running": ("bash", "command"),
    "editing": ("edit write", "filePath"),
    "reading": ("read list", "filePath path"),
    "searching": ("glob grep websearch", "pattern query"),
    "fetching": ("webfetch", "url"),
    "delegating": ("task", "description"),
}


@dataclass
class _Conversation:
    """A session together with its subagents."""

    turn: Turn
    # The title of each busy agent or subagent, by its id.
    busy: dict[str, str] = field(default_factory=dict)
    # The id of the agent that each call and prompt belongs to.
    owners: dict[str, str] = field(default_factory=dict)
    # The user's message for the turn that is about to begin.
    instruction: str | None = None
    # The id of the compaction summary, a message that is not meant for the user.
    summary: str = ""
    # The id of the agent's last message that has text, and the text of each of its parts, by the part's id.
    message: str = ""
    said: dict[str, str] = field(default_factory=dict)


class _OpencodeFollower(ScriptFollower):
    def start(self) -> None:
        self._conversations: dict[str, _Conversation] = {}
        self._shown: str | None = None
        self.board.defaults |= {"can_stop": self.is_attached, "is_certain": self.is_attached}

    def on_event(self, event: Event, at: float) -> None:
        if "popup" in event:
            if not self.is_attached:
                self._on_hook(event)
        elif event["type"] == RECEIPT:
            self.take_receipt(event)
        elif event["type"] == "popup.shown":
            self._on_shown(event.get("session"))
        elif event["session"]["id"] in self._conversations or _shows_life(event):
            self._on_session_event(self._conversation(event["session"]), event["type"], event["properties"])

    def stop(self, session: LiveSession, order_id: str) -> None:
        if session.is_in_turn and session.report.can_stop:
            # Record the stop now, because opencode reports no abort for an agent that only waits for subagents.
            self._conversations[session.id].turn.would_end("stopped")
        super().stop(session, order_id)

    def _on_hook(self, event: Event) -> None:
        """Track turns for the 0.2.0 plugin, which starts no link but runs a hook when a turn starts or ends."""
        added = event["popup"]
        if event["type"] in ("session.idle", "session.status"):
            session = self.board.session(event["properties"]["sessionID"], text_of(added, "directory"))
            session.update(title=text_of(added, "title") or session.report.title)
            session.begin_turn()
            if event["type"] == "session.idle":
                session.end_turn("finished", text_of(added, "message"))

    def _on_shown(self, shown: Event | None) -> None:
        """Handle a switch to another session in the terminal. Close the previous one, unless it is still working."""
        left, self._shown = self._shown, shown["id"] if shown else None
        if left != self._shown and left in self._conversations and not self.board.sessions[left].is_in_turn:
            self._conversations.pop(left).turn.session.close()
        if shown:
            self._conversation(shown)
        # Enable replies, because this event proves that the plugin knows which session the terminal shows.
        self.board.defaults["can_reply"] = True
        for session in self.board.sessions.values():
            session.update(can_reply=True)

    def _conversation(self, about: Event) -> _Conversation:
        session = self.board.session(about["id"], text_of(about, "directory"))
        if text_of(about, "title") not in ("", session.report.title):
            session.update(title=about["title"])
        return self._conversations.setdefault(session.id, _Conversation(Turn(session)))

    def _on_session_event(self, talk: _Conversation, kind: str, facts: Event) -> None:
        turn, agent = talk.turn, facts["sessionID"]
        is_main = agent == turn.session.id
        match kind:
            case "session.status":
                self._on_status(talk, agent, facts)
            case "permission.asked" | "question.asked":
                talk.owners[facts["id"]], turn.prompts[facts["id"]] = agent, _subject_of(facts)
                turn.show()
            case "permission.replied" | "question.replied" | "question.rejected":
                if turn.prompts.pop(facts["requestID"], None) is not None:
                    _show(talk)
            case "message.part.updated" if facts["part"]["type"] == "tool":
                _on_call(talk, agent, facts["part"])
            case "message.part.updated" if is_main:
                _on_part(talk, facts["part"])
            case "popup.summary" if is_main:
                talk.summary = facts["messageID"]
            case "popup.message" if is_main and turn.session.is_in_turn:
                turn.session.begin_turn(facts["text"])
            case "popup.message" if is_main:
                talk.instruction = facts["text"]
            case "session.error" if is_main and agent in talk.busy:
                _on_error(turn, facts.get("error") or {})
            case "todo.updated" if is_main:
                turn.session.update(progress=progress_of(facts["todos"]))
            case "session.deleted" if is_main:
                self._conversations.pop(agent).turn.session.close()

    def _on_status(self, talk: _Conversation, agent: str, facts: Event) -> None:
        turn, status = talk.turn, facts["status"]
        if status["type"] != "idle":
            talk.busy[agent] = text_of(facts, "title")
            if talk.instruction is not None:
                turn.session.begin_turn(talk.instruction)
                turn.is_chore, talk.instruction = False, None
            if status["type"] == "retry" and not turn.prompts:
                turn.session.work("retrying", text_of(status, "message"))
            elif not _is_retrying(turn):
                _show(talk)
            return
        talk.busy.pop(agent, None)
        # Clear the agent's prompts and calls, because an abort ends them without sending their events.
        for name in [name for name, owner in talk.owners.items() if owner == agent]:
            del talk.owners[name]
            turn.calls.pop(name, None)
            turn.prompts.pop(name, None)
        if talk.busy:
            _show(talk)
        elif agent == turn.session.id:
            if _is_retrying(turn) and turn.ending != "failed":
                turn.would_end("stopped")
            turn.end()
        else:
            self.loop.later(_WAKING_SECONDS, partial(_end_if_idle, talk))


def _shows_life(event: Event) -> bool:
    """Whether the event shows that a session is in use. A title change is no proof, because it can arrive late."""
    facts = event["properties"]
    return facts.get("status", {}).get("type") in ("busy", "retry") or event["type"] == "popup.message"


def _show(talk: _Conversation) -> None:
    turn = talk.turn
    if talk.busy and turn.session.id not in talk.busy and not turn.prompts:
        turn.session.work("background", next(iter(talk.busy.values())))
    else:
        turn.show()


def _is_retrying(turn: Turn) -> bool:
    return (activity := turn.session.report.activity) is not None and activity.verb == "retrying"


def _end_if_idle(talk: _Conversation) -> None:
    if not talk.busy:
        talk.turn.end()


def _subject_of(prompt: Event) -> str:
    if "questions" in prompt:
        return text_of(prompt["questions"][0], "question")
    patterns = [pattern for pattern in prompt.get("patterns") or () if pattern != "*"]
    return first_text(prompt.get("metadata") or {}, "command url") or " ".join([prompt["permission"], *patterns])


def _on_error(turn: Turn, error: Event) -> None:
    if error.get("name") == "MessageAbortedError":
        turn.would_end("stopped")
    else:
        turn.would_end("failed", text_of(error.get("data") or {}, "message") or text_of(error, "name"))


def _on_call(talk: _Conversation, agent: str, part: Event) -> None:
    calls, name = talk.turn.calls, part["id"]
    if part["state"]["status"] == "running" and agent in talk.busy:
        talk.owners[name], calls[name] = agent, doing_of(part["tool"], part["state"].get("input"), _TOOLS)
        _show(talk)
    elif calls.pop(name, None):
        _show(talk)


def _on_part(talk: _Conversation, part: Event) -> None:
    turn = talk.turn
    match part["type"]:
        case "compaction":
            turn.begin_compaction()
        case "step-start" if talk.busy:
            # Assume "stopped" until the model finishes, because a turn that ends earlier was interrupted or denied.
            turn.would_end("stopped")
            turn.show(("compacting" if part["messageID"] == talk.summary else "thinking", ""))
        case "step-finish" if part.get("reason") != "tool-calls":
            turn.would_end("finished")
        case "text" if part["messageID"] != talk.summary and talk.busy:
            if talk.message != part["messageID"]:
                talk.message, talk.said = part["messageID"], {}
            talk.said[part["id"]] = part["text"]
            turn.session.update(said="\n\n".join(talk.said.values()))


FOLLOWER = _OpencodeFollower

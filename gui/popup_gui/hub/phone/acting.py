"""Handles the phone's calls that change something: answering a request, replying to a session, and Stop."""

from collections.abc import Callable, Sequence
from functools import partial

from popup_gui.hub.drafts import attachments
from popup_gui.hub.drafts.attachments import Attached
from popup_gui.hub.entry import Entry
from popup_gui.hub.hub import Hub, Receipt
from popup_gui.hub.phone.call import Body, Call, File, Json, Work
from popup_gui.hub.phone.rows import Rows, digest_of, part_json, request_digest, turn_of
from popup_gui.hub.phone.sent import Ledger, Sent, sent_id
from popup_gui.hub.sessions.session import LineComment, Reply, Session, Settled
from popup_gui.hub.wording import shared_folder
from popup_protocol.kinds.arguments import ToolRequest
from popup_protocol.kinds.tool import AnyTool
from popup_protocol.kinds.view import Changes
from popup_protocol.sessions.orders import Action
from popup_protocol.sessions.wording import reason_words
from popup_protocol.text import anchors
from popup_protocol.text.diff import parse
from popup_protocol.wire.messages import UiResponse
from popup_protocol.wire.relay import Refusal

_MOST_DIFFS = 3
_ERRORS = {Receipt.ALREADY_ANSWERED: "answered", Receipt.STALE: "stale", Receipt.INVALID: "invalid"}


class Acting:
    """Carries out the answers, replies and stop commands that a phone sends.

    An answer or reply is validated, and its files are saved, on a worker thread. The request or session is then checked
    again, because it may have changed meanwhile.
    """

    def __init__(self, hub: Hub, ledger: Ledger, work: Work, name_of: Callable[[Call], str]) -> None:
        self._hub = hub
        self._rows = Rows(hub)
        self._ledger = ledger
        self._work = work
        # Returns the calling phone's name. Raises Refusal if that phone has been removed.
        self._name_of = name_of
        # The diffs recently sent to a page, by digest, and the calls still waiting for a diff, by order id.
        self._diffs: dict[str, str] = {}
        self._wanting_changes: dict[str, Call] = {}
        hub.orders.settled.connect(self._order_settled)

    def answer(self, call: Call) -> Json | None:
        body = call.body
        if fate := self._earlier(call):
            return fate
        if body.status is None:
            raise Refusal("bad-call", detail="status is required")
        entry = self._answerable(body)
        is_ok = body.status == "ok"
        content = {"value": body.value or {}} if is_ok else {"detail_message": body.reason or None}
        response = UiResponse.model_validate({"status": body.status, **content})
        job = partial(_checked, entry.tool, entry.draft.request, response, body.files if is_ok else (), call)

        def respond(files: Sequence[Attached]) -> None:
            by, revision = self._name_of(call), self._answerable(body).revision
            id_ = self._ledger.add(Sent(key=call.key, own=body.own, request=body.id))
            receipt = self._hub.respond(body.id, revision, response, files, by, id_)
            if receipt is not Receipt.ACCEPTED:
                self._ledger.drop(id_)
                raise Refusal(_ERRORS[receipt])

        call.later(self._work, job, lambda files: self._once(call, files, partial(respond, files)))
        return None

    def reply(self, call: Call) -> Json | None:
        if fate := self._earlier(call):
            return fate
        diff = self._diffs.get(call.body.changes or "")
        if call.body.comments and diff is None:
            raise Refusal("stale")

        def send(reply: Reply) -> Json | None:
            return self._once(call, reply.files, partial(self._order, call, "reply", reply))

        call.later(self._work, partial(_reply_of, call.body, diff or ""), send)
        return None

    def stop(self, call: Call) -> Json | None:
        if fate := self._earlier(call):
            return fate
        if call.body.turn != turn_of(self._rows.session(call.body.id)):
            raise Refusal("stale")
        return self._once(call, (), partial(self._order, call, "stop", Reply()))

    def changes(self, call: Call) -> None:
        session, name = self._rows.session(call.body.id), self._name_of(call)
        # Choose the order's id in advance, because `place` can report a refusal before it returns.
        id_ = sent_id(call.key, f"changes {id(call)} {self._hub.clocks.wall()}")
        self._wanting_changes[id_] = call
        self._hub.orders.place(session, "changes", device=name, id_=id_)

    def _order_settled(self, session: Session, settled: Settled) -> None:
        if (call := self._wanting_changes.pop(settled.order.id, None)) is None:
            return
        if settled.receipt.fate == "refused":
            refusal = Refusal("refused", words=reason_words(settled.receipt, call.tr))
            call.send(refusal.status, refusal.body)
            return
        diff, warning = settled.receipt.detail, shared_folder(call.tr, self._hub.sessions, session)

        def remember(reply: Json) -> Json:
            others = [(digest, text) for digest, text in self._diffs.items() if digest != reply["digest"]]
            self._diffs = dict([*others, (reply["digest"], diff)][-_MOST_DIFFS:])
            return reply | {"warning": warning}

        call.later(self._work, lambda: {"digest": digest_of(diff), "part": part_json(Changes(diff))}, remember)

    def _earlier(self, call: Call) -> Json | None:
        """If this call is a retry, return the delivery status of the original call."""
        if not call.body.own:
            raise Refusal("bad-call", detail="own is required")
        return self._ledger.fate(call.key, call.body.own, call.tr)

    def _once(self, call: Call, files: Sequence[Attached], act: Callable[[], None]) -> Json | None:
        """Call `act`, unless a duplicate call (a double tap) already did. Delete the files if they were not sent."""
        unsent = files
        try:
            if not self._earlier(call):
                act()
                unsent = ()
        finally:
            for file in unsent:
                attachments.discard(file)
        return self._earlier(call)

    def _answerable(self, body: Body) -> Entry:
        entry = self._hub.inbox.find(body.id)
        if self._hub.inbox.is_answered(body.id):
            raise Refusal("answered")
        if entry is None or not entry.is_open or request_digest(entry) != body.digest:
            raise Refusal("stale")
        if entry.dormant:
            raise Refusal("hub", detail="the hub has just restarted, and has not yet heard from the agent")
        return entry

    def _order(self, call: Call, action: Action, reply: Reply) -> None:
        session, name = self._rows.session(call.body.id), self._name_of(call)
        self._hub.orders.place(session, action, reply, name, self._ledger.add(Sent(key=call.key, own=call.body.own)))


def _checked(
    tool: AnyTool, request: ToolRequest, response: UiResponse, files: Sequence[File], call: Call
) -> tuple[Attached, ...]:
    """Validate an answer and save its files. This caches a review's parsed diff, which speeds up `Hub.respond`."""
    view = tool.view(request, call.tr)
    if response.status == "ok" and (view.desk_only or tool.is_confidential(request)):
        raise Refusal("desk-only")
    if files and not view.takes_files:
        raise Refusal("invalid", detail="this request takes no files")
    try:
        tool.outcome_of(request, response)
    except ValueError as error:
        raise Refusal("invalid", detail=str(error)[:500]) from None
    return _kept(files)


def _reply_of(body: Body, diff: str) -> Reply:
    parsed, comments = parse(diff), []
    for comment in body.comments:
        try:
            place = anchors.in_diff(parsed, comment.lines)
        except ValueError as error:
            raise Refusal("invalid", detail=str(error)) from None
        comments.append(LineComment(lines=comment.lines, label=place.label, quote=place.quote, text=comment.text))
    if not (body.text.strip() or comments or body.files):
        raise Refusal("invalid", detail="the reply is empty")
    return Reply(text=body.text, comments=tuple(comments), files=_kept(body.files))


def _kept(files: Sequence[File]) -> tuple[Attached, ...]:
    """Save a call's files as attachments. They are already within the size limits, so only a disk error can occur."""
    return tuple(attachments.keep(file.name, file.data, ()) for file in files)

"""confirm-action."""

from collections.abc import Mapping
from typing import Any

from popup_broker.tools.tool import Form, Result, UiTool, form_text, present
from popup_protocol.model import Language
from popup_protocol.text import visible
from popup_protocol.tools.confirm import KIND, Confirmation, Decision
from popup_protocol.wire.messages import UiResponse

_CONFIRM = {"en": "Confirm", "zh": "确认"}
_NOTE = {"en": "Note for the agent", "zh": "给智能体的备注"}


class ConfirmAction(UiTool[Confirmation]):
    kind = KIND
    title = "Confirm an action"
    arguments = Confirmation
    is_consent = True
    description = (
        "Ask the user in a desktop window for permission to do one specific thing, and wait for yes or no. Use it "
        "before anything destructive, costly or outward-facing. Say exactly what will happen, in the user's "
        "language, and set danger if it is hard to undo.\n"
        "Only confirmed: true is consent, and only for this one action. false, pending, a timeout, an error, or a "
        "call that is still running in the background all mean: do not do it. Follow extraInfo if there is any."
    )
    result_fields = {"confirmed": {"type": "boolean"}, "extraInfo": {"type": "string"}}

    def result(self, request: Confirmation, response: UiResponse) -> Result:
        if response.status == "cancelled":
            return {"confirmed": False, **present(extraInfo=response.detail_message)}
        decision = Decision.model_validate(response.value)
        return {"confirmed": decision.confirmed, **present(extraInfo=decision.note)}

    def form(self, request: Confirmation, language: Language) -> Form:
        # No default: a host that fills in defaults must not be able to consent.
        fields = {
            "confirmed": {"type": "boolean", "title": visible(request.confirm_label or _CONFIRM[language])},
            "extraInfo": {"type": "string", "title": _NOTE[language]},
        }
        warning = "⚠ " if request.danger else ""
        return Form(visible(f"{request.topic}\n\n{warning}{request.transcript()}"), fields, ["confirmed"])

    def read_form(self, request: Confirmation, content: Mapping[str, Any]) -> UiResponse:
        confirmed = content.get("confirmed")
        if not isinstance(confirmed, bool):
            raise ValueError("confirmed is neither true nor false")
        decision = Decision(confirmed=confirmed, note=form_text(content, "extraInfo"))
        return UiResponse(status="ok", value=decision.plain())

"""notify-user."""

from popup_broker.tools.tool import Result, UiTool
from popup_protocol.tools.notify import KIND, Notice
from popup_protocol.wire.messages import UiResponse


class NotifyUser(UiTool[Notice]):
    kind = KIND
    title = "Notify the user"
    arguments = Notice
    window = "toast"
    description = (
        "Show the user a short message as a desktop toast, without taking their focus or waiting. Use it when long "
        "work finishes or fails, or for progress. It cannot ask anything, and does not mean that they saw it."
    )
    result_fields = {"shown": {"type": "boolean"}}

    def result(self, request: Notice, response: UiResponse) -> Result:
        return {"shown": response.status == "ok"}

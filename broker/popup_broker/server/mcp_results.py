"""Builds the MCP results for answers, failures and pending requests."""

import base64
import json
import math
from collections.abc import Sequence

from mcp_types import CallToolResult, ContentBlock, ImageContent, TextContent

from popup_protocol.kinds.tool import Failure, Result
from popup_protocol.wire.messages import Attachment, DoNotDisturb

# Claude Desktop refuses a result of more than 1 MB.
_MOST_BYTES = 980_000


def success(
    result: Result, attachments: Sequence[Attachment] = (), structure_hides_images: bool = False
) -> CallToolResult:
    text = _text(result)
    content: list[ContentBlock] = [text]
    # Count the result's size twice, because it is sent both as structured content and as escaped text.
    room = _MOST_BYTES - 2 * len(json.dumps(text.text)) if attachments else 0
    for attachment in attachments:
        if attachment.image and attachment.image_type:
            data = base64.b64encode(attachment.image).decode()
            if len(data) < room:
                room -= len(data)
                content.append(ImageContent(type="image", data=data, mime_type=attachment.image_type))
    if structure_hides_images and len(content) > 1:
        # Omit the structured content, or this host would drop the images. The text block holds the same JSON.
        return CallToolResult(content=content)
    return CallToolResult(content=content, structured_content=result)


def failure(error: Failure) -> CallToolResult:
    return CallToolResult(content=[_text(error.result)], is_error=True)


def pending(ticket: str, quiet: DoNotDisturb | None = None) -> CallToolResult:
    advice = (
        "The user has not answered yet, and the dialog is still open. This is not consent and not an answer. "
        "Call wait-for-answer with this requestId."
    )
    result: Result = {"status": "pending", "requestId": ticket, "next": advice}
    if quiet:
        left = "" if quiet.seconds_left is None else f" for {math.ceil(quiet.seconds_left / 60)} more min"
        why = f"The user has turned on do not disturb{left}, so they may not see this until it ends."
        result |= {"doNotDisturb": True, "next": f"{why} Meanwhile, do any work that does not depend on it. {advice}"}
    return success(result)


def _text(result: Result) -> TextContent:
    return TextContent(type="text", text=json.dumps(result, ensure_ascii=False))

"""The client for the language model. It works with any service that has OpenAI's chat completions API."""

import ipaddress
import json
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any, NoReturn

import httpx2

from popup_broker.assistant.completion import Completion, Json
from popup_broker.assistant.trouble import Trouble
from popup_protocol.storage.conversation import Cause
from popup_protocol.storage.settings import AssistantSettings
from popup_protocol.text.visible import encodable
from popup_protocol.version import release

# A local model may need minutes to load and to read a long prompt.
_TIMEOUT = httpx2.Timeout(300, connect=10)
# This limit is high because a streamed token takes a few hundred bytes, and a model may think for 100,000 tokens.
_MOST_RESPONSE_BYTES = 64 << 20
_CAUSES: dict[int, Cause] = {401: "key", 403: "key", 404: "not-found", 413: "too-long", 429: "rate-limit"}
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|too many tokens|(prompt|input) (is )?too long|maximum (context|input length)"
    r"|maximum number of tokens|token limit|tokens exceed|range of input length|while limit is",
    re.I,
)
_UNWANTED = re.compile("unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected", re.I)
_STANDARD_FIELDS = {"role", "content", "tool_calls", "tool_call_id"}


class _Refusal(Trouble):
    """An error that the service itself reported, under any HTTP status."""

    def __init__(self, status: int, body: Any) -> None:
        self.body = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        code = _find(body, ("code", "status"), int) if status == 200 else status
        usual: Cause = "too-long" if _TOO_LONG.search(self.body) else "service"
        # Also read `raw`, where OpenRouter puts the real error. Its `message` says only "Provider returned error".
        said = [_find(body, names, str) for names in (("message", "msg", "status_msg", "detail", "error"), ("raw",))]
        words = " ".join(filter(None, said)) or self.body.strip()
        detail = ": ".join(filter(None, ("" if status == 200 else f"HTTP {status}", words)))
        super().__init__(_CAUSES.get(code or status, usual), encodable(detail[:10_000]))


class Service:
    def __init__(self, settings: AssistantSettings, key: str) -> None:
        """Raises ValueError or httpx2.InvalidURL for an address that cannot be used."""
        # Saved with each response, to record which model and service wrote it.
        self.name = f"{settings.model} at {settings.service}"
        address = httpx2.URL(settings.base_url)
        self._url = address.copy_with(path=f"{address.path.rstrip('/')}/chat/completions")
        self._client = httpx2.AsyncClient(
            headers={"User-Agent": f"popup-mcp/{release()}", "Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=_TIMEOUT,
            proxy=settings.proxy or None,
            trust_env=not _is_loopback(address.host),
        )
        # `_adapt_to` adjusts the next three attributes when the service rejects a request.
        self._options: Json = {"model": settings.model, "stream": True}
        self._unwanted_fields: set[str] = set()
        self._needs_reasoning = False

    async def close(self) -> None:
        await self._client.aclose()

    async def respond(self, messages: list[Json], tools: list[Json], on_text: Callable[[str], None]) -> Completion:
        """Stream one response. Raises Trouble."""
        while True:
            body = self._options | {"messages": [*map(self._adapted, messages)]} | ({"tools": tools} if tools else {})
            try:
                return await self._post(body, Completion(on_text))
            except _Refusal as refusal:
                if refusal.cause != "service" or not self._adapt_to(refusal.body, body["messages"]):
                    raise

    def _adapt_to(self, complaint: str, messages: list[Json]) -> bool:
        """Adjust future requests to fix the error that the service reported. Return False if no new fix applies."""
        named = set(re.findall(r"\w+", complaint))
        unwanted = named & {name for message in messages for name in message} - _STANDARD_FIELDS
        if "reasoning_effort" in named and "reasoning_effort" not in self._options:
            # OpenAI's models reason by default, but its chat API accepts tools only with reasoning turned off.
            self._options["reasoning_effort"] = "none"
        elif unwanted and _UNWANTED.search(complaint):
            self._unwanted_fields |= unwanted
        elif "reasoning_content" in named and not self._needs_reasoning:
            # DeepSeek and Kimi require `reasoning_content` on every assistant message, even one that had none.
            self._needs_reasoning = True
        else:
            return False
        return True

    def _adapted(self, message: Json) -> Json:
        if self._needs_reasoning and message["role"] == "assistant" and not message.get("reasoning_content"):
            message = message | {"reasoning_content": " "}
        return {name: value for name, value in message.items() if name not in self._unwanted_fields}

    async def _post(self, body: Json, completion: Completion) -> Completion:
        has_answered = False
        try:
            content = encodable(json.dumps(body, ensure_ascii=False))
            async with self._client.stream("POST", self._url, content=content) as response:
                has_answered = True
                if await _read(response, completion):
                    return completion
        except httpx2.ConnectTimeout:
            raise Trouble("unreachable", "The connection timed out.") from None
        except httpx2.TimeoutException:
            raise Trouble("timeout") from None
        except httpx2.HTTPError as error:
            if not completion.finish_reason:
                raise Trouble("broken-stream" if has_answered else "unreachable", str(error)) from None
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise Trouble("broken-stream", "The service sent something that is not a chat completion.") from None
        if not completion.finish_reason:
            raise Trouble("broken-stream")
        return completion


def _add(chunk: Any, completion: Completion) -> None:
    choice = (chunk.get("choices") or [{}])[0] if isinstance(chunk, dict) else {}
    if isinstance(chunk, list) or chunk.get("error") or choice.get("error") or chunk.get("object") == "error":
        raise _Refusal(200, choice if choice.get("error") else chunk)
    completion.add(choice)


async def _read(response: httpx2.Response, completion: Completion) -> bool:
    """Add a streamed or whole response to `completion`. Return False if a stream ends without its `[DONE]` event.

    Any other body raises _Refusal. The format is detected from the content, because services mislabel it and report
    errors with status 200.
    """
    data, other, is_stream = list[str](), list[str](), False
    async with aclosing(_lines(response)) as lines:
        async for line in lines:
            if line.startswith("data:") and response.is_success:
                data.append(line.removeprefix("data:").strip())
            elif line.strip() and not line.startswith((":", "event:", "id:", "retry:")):
                other.append(line)
            elif not line.strip() and (event := "\n".join(data).strip()):
                if event == "[DONE]":
                    return True
                data, is_stream = [], True
                _add(_parse(event), completion)
    if is_stream and not other:
        return False
    try:
        body = _parse("\n".join(other))
    except ValueError:
        body = "\n".join(other)
    if not (response.is_success and isinstance(body, dict) and body.get("choices")):
        raise _Refusal(response.status_code, body)
    _add(body, completion)
    return True


async def _lines(response: httpx2.Response) -> AsyncGenerator[str]:
    """Yield the body's lines, then an empty line. Avoid httpx2's `aiter_lines`, which also splits at U+2028."""
    pending = bytearray()
    async for piece in response.aiter_bytes():
        if response.num_bytes_downloaded + len(pending) > _MOST_RESPONSE_BYTES:
            raise Trouble("cut-short", f"A response is limited to {_MOST_RESPONSE_BYTES >> 20} MiB.")
        pending += piece
        if b"\n" in piece:
            *whole, pending = pending.split(b"\n")
            for line in whole:
                yield line.decode("utf-8-sig", "replace")
    yield pending.decode("utf-8-sig", "replace")
    yield ""


def _parse(text: str) -> Any:
    return json.loads(text, parse_constant=not_json)


def not_json(constant: str) -> NoReturn:
    """Reject NaN and Infinity, which Python's JSON parser accepts by default. Pass this as `parse_constant`."""
    raise ValueError(constant)


def _find(body: Any, names: tuple[str, ...], kind: type) -> Any:
    """Return the shallowest value of type `kind` under any of the keys. Services nest their errors differently."""
    level = [body]
    while level:
        tables = [item for item in level if isinstance(item, dict)]
        for value in (table.get(name) for name in names for table in tables):
            if value and type(value) is kind:
                return value
        level = [inner for item in level if isinstance(item, list) for inner in item]
        level += [inner for table in tables for inner in table.values()]
    return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

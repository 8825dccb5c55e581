"""The assistant's requests and its reading of responses, against a scripted service on loopback."""

import asyncio
import json
import re
import sys
from unittest.mock import Mock

import pytest

from popup_broker.assistant import context, servers
from popup_broker.assistant.completion import Completion
from popup_broker.assistant.servers import _function_name
from popup_broker.assistant.service import Service
from popup_broker.assistant.trial import try_out
from popup_broker.assistant.trouble import Trouble
from popup_protocol.storage import settings
from popup_protocol.storage.conversation import Question, Reply, Session
from popup_protocol.storage.settings import AssistantServer, AssistantSettings
from tests.harness.chat import ScriptedChat
from tests.harness.services import SHAPES


def with_service(chat, work):
    async def run():
        service = Service(AssistantSettings(base_url=chat.url, model="m"), "")
        try:
            return await work(service)
        finally:
            await service.close()

    return asyncio.run(run())


def respond_to(body, status=200, label="application/json"):
    def send(handler):
        handler.send_response(status)
        handler.send_header("Content-Type", label)
        handler.end_headers()
        handler.wfile.write((body if isinstance(body, str) else json.dumps(body, indent=1)).encode())

    with ScriptedChat(send) as chat:
        return with_service(chat, lambda service: service.respond([], [], lambda _: None))


def completion_of(deltas, on_text=lambda _: None):
    completion = Completion(on_text)
    for delta in json.loads(json.dumps(deltas)):
        completion.add({"delta": delta})
    return completion


@pytest.mark.parametrize("name", SHAPES)
def test_the_connection_test_makes_a_call_and_sends_the_step_back_as_it_came(name):
    shape = SHAPES[name]
    with ScriptedChat(shape.play, shape.play) as chat:
        with_service(chat, try_out)
    *_, step, result = chat.requests[-1]["messages"]
    assert step == shape.expected_step
    assert result == {"role": "tool", "tool_call_id": "call_1", "content": "1\tready"}
    # What a refusal has taught is remembered, and no service is sent what only another one needs.
    assert len(chat.requests) <= 3 and ("reasoning_effort" in chat.requests[-1]) == (name == "OpenAI")


@pytest.mark.parametrize(
    ("script", "cause"), [(["OK."], "no-tools"), ([[("read-file", {})], 400], "service"), ([[("x", {})], ""], "empty")]
)
def test_the_connection_test_fails_where_a_question_would(script, cause):
    with ScriptedChat(*script) as chat, pytest.raises(Trouble) as raised:
        with_service(chat, try_out)
    assert raised.value.cause == cause


def test_a_service_that_refuses_every_change_is_not_asked_for_ever():
    def refuse(handler):
        handler.refuse(400, "reasoning_effort and reasoning_content are unsupported")

    with ScriptedChat([("read-file", {})], *[refuse] * 10) as chat, pytest.raises(Trouble, match="unsupported"):
        with_service(chat, try_out)
    assert len(chat.requests) == 5


@pytest.mark.parametrize("name", SHAPES)
def test_a_stored_step_goes_back_whole_to_its_own_service_and_not_to_another(name):
    reply, calls = completion_of(SHAPES[name].deltas).items("q", "1", "own")
    last = Reply(turn="q", step="2", service="own", step_fields={"reasoning": "x"}, text="Yes.", is_whole=True)
    for item in filter(None, [Question(id="q", turn="q", text="Why?"), reply, *calls, last]):
        Session().append(item)
    (session := Session()).refresh()
    own, other = (
        context.Prompt(service, str).messages("", session.transcript.turns(), [Question(turn="", text="?")], 9999)
        for service in ("own", "other")
    )
    # A refusal adds Kimi's field and removes the gateway's, and there is none here.
    adapted = {"Kimi": "reasoning_content", "a gateway": "channel"}.get(name)
    assert own[2] | {adapted: None} == SHAPES[name].expected_step | {adapted: None}
    assert other[2:-1] == [{"role": "assistant", "content": "Yes."}]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ("\n<think>a <b> c</think>\n\nYes.", "Yes."),
        ("<thought>a</thought><think></think>Yes.", "Yes."),
        ("<think>never closed", ""),
        ("<table> and `<think>x</think>`\n", "<table> and `<think>x</think>`\n"),
        ("```\n</think>\n```", "```\n</think>\n```"),
    ],
)
def test_thinking_is_not_shown_however_the_stream_is_split(written, reply, size):
    shown = []
    pieces = [{"content": written[start : start + size]} for start in range(0, len(written), size)]
    assert completion_of(pieces, shown.append).text == "".join(shown) == reply


def test_thinking_with_no_opening_tag_is_removed_and_half_a_tag_is_a_reply():
    assert completion_of([{"content": "Hm.\n</think>\n\nYes."}]).text == "Yes."
    assert completion_of([{"content": "<"}]).text == "<"


@pytest.mark.parametrize(
    ("parts", "calls"),
    [
        ([("a", '{"x":1}'), ("a", '{"x":2}')], [("a", '{"x":1}'), ("a", '{"x":2}')]),
        ([("a", ""), ("b", "{"), (None, "}")], [("a", ""), ("b", "{}")]),
        ([("a", '{"x"'), ("a", ":1}")], [("a", '{"x":1}')]),
    ],
)
def test_calls_with_neither_index_nor_id_are_told_apart(parts, calls):
    deltas = [{"tool_calls": [{"function": {"name": name, "arguments": piece}}]} for name, piece in parts]
    assert [(call.name, call.arguments) for call in completion_of(deltas).calls] == calls


CHUNK = 'data: {"choices": [{"delta": {"content": "Yes\u2028."}}]}'


@pytest.mark.parametrize(
    "body",
    [
        f"{CHUNK}\n\ndata: [DONE]",
        f': wait\r\n\r\nevent: x\r\n{CHUNK}\r\n\r\ndata: {{"choices": [], "usage": {{}}}}\r\n\r\ndata:[DONE]\r\n\r\n',
        {"choices": [{"message": {"role": "assistant", "content": "Yes\u2028."}}]},
    ],
)
def test_a_whole_reply_needs_no_finish_reason_and_no_stream(body):
    assert respond_to(body).text == "Yes\u2028."


GEMINI_TOO_LONG = "The input token count (9) exceeds the maximum number of tokens allowed (8)."


@pytest.mark.parametrize(
    ("status", "body", "cause", "detail"),
    [
        (200, {"error": {"message": "余额不足", "code": "1113"}}, "service", "余额不足"),
        (200, {"error": "No model is loaded"}, "service", "No model is loaded"),
        (200, {"code": 401, "msg": "Bad token", "success": False}, "key", "Bad token"),
        (200, {"choices": None, "base_resp": {"status_code": 1008, "status_msg": "Poor"}}, "service", "Poor"),
        (200, f'{CHUNK}\n\ndata: {{"error": {{"code": 429, "message": "Slow"}}}}\n\n', "rate-limit", "Slow"),
        (200, f'{CHUNK}\n\n{{"error": {{"message": "Gone"}}}}', "service", "Gone"),
        (200, "<html>Sign in</html>", "service", "<html>Sign in</html>"),
        (200, f"{CHUNK}\n\n", "broken-stream", ""),
        (400, [{"error": {"code": 400, "message": GEMINI_TOO_LONG}}], "too-long", f"HTTP 400: {GEMINI_TOO_LONG}"),
        (400, {"error": {"message": "Failed.", "metadata": {"raw": "Why"}}}, "service", "HTTP 400: Failed. Why"),
        (307, "", "service", "HTTP 307"),
    ],
)
def test_an_error_is_given_in_the_services_own_words(status, body, cause, detail):
    with pytest.raises(Trouble) as raised:
        respond_to(body, status, "text/event-stream" if status == 200 else "application/json")
    assert (raised.value.cause, raised.value.detail) == (cause, detail)


def test_every_tools_name_begins_with_a_letter_and_is_its_own():
    servers = ["db", "1password", "my files", "my.files", "文件", "-x", "x" * 70, "y" + "x" * 70]
    names = {_function_name(server, "search-files") for server in servers}
    assert len(names) == len(servers) and all(re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.A) for name in names)


def test_a_large_bound_is_not_offered_because_llama_cpp_cannot_make_a_grammar_of_it():
    fields = {"path": {"anyOf": [{"maxLength": 4096}]}, "maxLength": {"maxItems": 3}}
    offered = context.definition("f", "", {"properties": fields})["function"]["parameters"]
    assert offered == {"properties": {"path": {"anyOf": [{}]}, "maxLength": {"maxItems": 3}}}


def test_ollama_is_taken_to_have_its_small_context_until_the_settings_say_otherwise():
    ollama = AssistantSettings(base_url="http://localhost:11434/v1")
    assert (ollama.tokens_in_context, AssistantSettings().tokens_in_context) == (4096, 32_000)
    settings.save({"assistant": ollama.model_copy(update={"context_tokens": 32_000})})
    assert settings.load().settings.assistant.tokens_in_context == 32_000


@pytest.mark.parametrize(("code", "limit", "hangs"), [("input(); input()", 0.2, True), ("", 60, False)])
def test_a_server_that_hangs_or_exits_while_starting_is_given_up(monkeypatch, code, limit, hangs):
    monkeypatch.setattr(servers, "_START_SECONDS", limit)
    quiet = f"import os; os.close(2); {code}"
    server = servers.Server("odd", AssistantServer(command=sys.executable, args=("-c", quiet)), Mock(new_mark=str))

    async def start():
        try:
            return await server.ready()
        finally:
            await server.close()

    assert asyncio.run(start()) is None
    assert server.problem and ("did not answer" in server.problem) == hangs

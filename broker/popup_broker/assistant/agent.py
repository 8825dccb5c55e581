"""The agent loop: ask the model, run the tools that it calls, and repeat until it replies without a call."""

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import httpx2

from popup_broker.assistant import context, keys
from popup_broker.assistant.checks import Call, Check, Secrets, chain, summary
from popup_broker.assistant.completion import Completion
from popup_broker.assistant.servers import Offered, Outcome, Servers
from popup_broker.assistant.service import Service, not_json
from popup_broker.assistant.threads import in_thread
from popup_broker.assistant.trial import try_out
from popup_broker.assistant.trouble import Denied, Trouble
from popup_protocol.storage import paths, settings
from popup_protocol.storage.conversation import CallState, Item, Problem, Reply, Risk, Session, ToolCall, new_id
from popup_protocol.storage.service_keys import StoredKey
from popup_protocol.storage.settings import AssistantSettings
from popup_protocol.text.visible import encodable
from popup_protocol.wire.assistant import MOST_QUESTION_CHARACTERS, Ask, Delta, Event, Scene

log = logging.getLogger(__name__)

MOST_STEPS = 12
# The share of the model's context that the prompt may fill. The rest is left for the reply.
_PROMPT_SHARE = 0.8
_PROGRESS_SECONDS = 0.05
_STOPPED = "The call was stopped before it gave a result."

Emit = Callable[[Event], None]
# Waits until the person allows or skips a tool call that needs consent.
Confirm = Callable[[ToolCall], Awaitable[bool]]


class Agent:
    """Answers the user's questions, keeping the model's connection and the MCP servers alive between them."""

    def __init__(self, session: Session, emit: Emit, confirm: Confirm) -> None:
        self.session = session
        self.emit = emit
        self.confirm = confirm
        self.servers = Servers()
        self.secrets = Secrets("", AssistantSettings())
        self._connected: tuple[AssistantSettings, StoredKey, Service] | None = None

    async def ask(self, ask: Ask) -> Problem | None:
        """Answer a question, and return None or the problem that cut the answer short. To stop, cancel the task."""
        try:
            configured, service = await self._connect()
            if len(ask.text) > MOST_QUESTION_CHARACTERS:
                raise Trouble("too-long", f"A question is limited to {MOST_QUESTION_CHARACTERS:,} characters.")
            await _Turn(self, service, configured, ask).run()
        except asyncio.CancelledError:
            self._end(ask, Trouble("stopped"))
            raise
        except Trouble as trouble:
            return self._end(ask, trouble)
        except OSError as error:
            return self._end(ask, Trouble("storage", str(error)))
        except Exception as error:
            log.exception("a question failed")
            return self._end(ask, Trouble("crashed", type(error).__name__))
        return None

    async def test(self) -> Problem | None:
        try:
            _, service = await self._connect()
            await try_out(service)
        except Trouble as trouble:
            return self.problem("", trouble)
        return None

    async def close(self) -> None:
        await self.servers.close()
        if self._connected:
            await self._connected[2].close()

    def record(self, item: Item) -> None:
        self.emit(item)
        self.session.append(item)

    def problem(self, turn: str, trouble: Trouble) -> Problem:
        # Mask secrets in the detail, because a service that rejects a key may quote it.
        return Problem(turn=turn, cause=trouble.cause, detail=self.secrets.hide(trouble.detail)[:500])

    def _end(self, ask: Ask, trouble: Trouble) -> Problem:
        problem = self.problem(ask.id, trouble)
        if ask.id not in self.session.transcript.items:
            self.emit(problem)
            return problem
        with suppress(OSError):
            self.record(problem)
        return problem

    async def _connect(self) -> tuple[AssistantSettings, Service]:
        """Return the current settings and service. Reread the settings each time, so a change needs no restart."""
        loaded = settings.load()
        configured = loaded.settings.assistant
        if not configured.is_on:
            advice = f"Set `base_url` and `model` under [assistant] in {paths.settings_file()}."
            raise Trouble("settings", loaded.problem or advice)
        key_record = keys.record(configured.service)
        if self._connected is None or self._connected[:2] != (configured, key_record):
            key = await in_thread(lambda: keys.read(key_record))
            self.secrets = Secrets(key, configured)
            try:
                service = Service(configured, key)
            except (ValueError, ImportError, httpx2.InvalidURL) as error:
                raise Trouble("settings", str(error)) from None
            old, self._connected = self._connected, (configured, key_record, service)
            if old:
                await old[2].close()
        return configured, self._connected[2]


class _Turn:
    """Runs the loop of model responses and tool calls for one question."""

    def __init__(self, agent: Agent, service: Service, configured: AssistantSettings, ask: Ask) -> None:
        self._agent = agent
        self._service = service
        hide, scene = agent.secrets.hide, ask.scene
        masked = {"topic": hide(scene.topic), "request": hide(scene.request), "inbox": tuple(map(hide, scene.inbox))}
        self._ask = ask.model_copy(update={"text": hide(ask.text), "scene": scene.model_copy(update=masked)})
        self._checks = chain(agent.secrets, agent.session, scene)
        self._tools: dict[str, Offered] = {}
        self._servers = configured.servers
        # How many bytes a prompt may have.
        self._room = int(configured.tokens_in_context * _PROMPT_SHARE * context.BYTES_IN_TOKEN)

    async def run(self) -> None:
        agent = self._agent
        agent.record(self._ask.question())
        self._tools, failed = await agent.servers.discover(self._servers)
        for server in failed:
            agent.record(
                agent.problem(self._ask.id, Trouble("server", f"{server.name or 'built-in'}: {server.problem}"))
            )
        for _ in range(MOST_STEPS):
            if not (calls := await self._respond()):
                return
            runs = [_Run(agent, self._ask.scene, call, self._find(call.function)) for call in calls]
            try:
                async with asyncio.TaskGroup() as tasks:
                    for run in runs:
                        tasks.create_task(run.run(self._checks))
            except ExceptionGroup as group:
                raise group.exceptions[0] from None
        raise Trouble("steps", f"The limit is {MOST_STEPS}.")

    async def _respond(self) -> list[ToolCall]:
        """Get one response from the model, record its text, and return the tool calls that it asks for."""
        agent, pieces = self._agent, list[str]()
        streamed = Reply(turn=self._ask.id, step=new_id())

        def on_text(text: str) -> None:
            first = streamed.model_copy(update={"text": encodable(text)})
            agent.emit(Delta(id=streamed.id, text=text) if pieces else first)
            pieces.append(text)

        try:
            completion = await self._send(on_text)
            completion.check_usable()
        except BaseException:
            if pieces:
                agent.record(streamed.model_copy(update={"text": encodable("".join(pieces))}))
            raise
        reply, calls = completion.items(streamed.turn, streamed.step, self._service.name)
        if reply:
            if not pieces:
                on_text(reply.text)
            agent.record(reply.model_copy(update={"id": streamed.id}))
        return calls

    async def _send(self, on_text: Callable[[str], None]) -> Completion:
        agent = self._agent
        prompt = context.Prompt(self._service.name, agent.secrets.hide)
        tools = [
            context.definition(name, agent.secrets.hide(tool.described.description or ""), tool.described.input_schema)
            for name, tool in self._tools.items()
        ]
        turns = agent.session.transcript.turns()
        current = next(turn for turn in turns if turn[0].id == self._ask.id)
        earlier = [turn for turn in turns if turn is not current]
        while True:
            system = context.instructions(self._scene(self._room // 8))
            messages = prompt.messages(system, earlier, current, self._room - context.size_of(tools))
            try:
                return await self._service.respond(messages, tools, on_text)
            except Trouble as trouble:
                if trouble.cause != "too-long":
                    raise
                # The model's context is smaller than configured, so retry with a shorter prompt. The loop ends when
                # `prompt.messages` cannot shorten the prompt any further and raises Trouble.
                self._room = (context.size_of(messages) + context.size_of(tools)) * 2 // 3

    def _scene(self, most_characters: int) -> Scene:
        """Describe the user's screen for the model. If the request is too long, store it and give only its start."""
        scene = self._ask.scene
        request = scene.request
        if len(request) > most_characters:
            result_id = hashlib.sha256(request.encode()).hexdigest()[:12]
            self._agent.session.store(result_id, request)
            request = summary(request, result_id, most_characters)
        return scene.model_copy(update={"request": request})

    def _find(self, name: str) -> Offered | None:
        """Find a tool by name. Also accept a unique name without its server's prefix, which models may omit."""
        alike = [tool for tool in self._tools.values() if tool.described.name == name]
        return self._tools.get(name) or (alike[0] if len(alike) == 1 else None)


class _Run:
    """Runs one tool call, and updates the card that shows it in the conversation."""

    def __init__(self, agent: Agent, scene: Scene, wanted: ToolCall, tool: Offered | None) -> None:
        self._agent = agent
        self._scene = scene
        self._tool = tool
        self._progress_at = 0.0
        self._arguments: Any = None
        shown = wanted.arguments
        with suppress(ValueError, RecursionError):
            parsed = json.loads(shown.strip() or "{}", parse_constant=not_json)
            # Serialise the parsed arguments again, so that the card shows exactly what the server gets.
            shown = encodable(json.dumps(parsed, ensure_ascii=False, allow_nan=False))
            self._arguments = json.loads(shown)
        names = {"tool": tool.described.name, "server": tool.server.name} if tool else {}
        self._card = wanted.model_copy(update={"arguments": shown, **names})
        # Save the call now, marked "stopped" until its result replaces that record. This keeps parallel calls in order,
        # and leaves a record if the process crashes.
        agent.session.append(self._card.model_copy(update={"state": "stopped", "result": _STOPPED}))

    async def run(self, checks: list[Check]) -> None:
        if self._tool is None:
            self._finish("failed", Outcome.failure("no-tool", f"There is no tool called {self._card.tool[:100]!r}."))
            return
        call, began = Call(self._tool, self._arguments, self._confirm), None
        try:
            for check in checks:
                await check.before(call)
            self._show(state="running")
            began = time.monotonic()
            outcome = await self._tool.server.call(self._card.tool, self._arguments, self._scope(), self._progress)
            state: CallState = "failed" if outcome.is_error else "done"
        except Denied as denied:
            state = "failed" if denied.fault else "skipped"
            outcome = Outcome(str(denied), is_error=True, fault=denied.fault)
        except asyncio.CancelledError:
            self._finish("stopped", Outcome(_STOPPED), began)
            raise
        for check in checks:
            check.after(call, outcome)
        self._finish(state, outcome, began)

    def _scope(self) -> dict[str, str]:
        """Return the context that a built-in tool gets beside its arguments, such as the project folder.

        For `read-result`, include the stored text, because it may exist only in this process's memory.
        """
        scope = {"project": self._scene.project, "machine": self._scene.machine}
        if (self._card.server, self._card.tool) == ("", "read-result"):
            with suppress(OSError):
                scope["stored"] = self._agent.session.stored(self._arguments["id"])
        return scope

    async def _confirm(self, risk: Risk) -> bool:
        self._show(state="asking", risk=risk)
        return await self._agent.confirm(self._card)

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        if not self._card.is_over and time.monotonic() - self._progress_at > _PROGRESS_SECONDS:
            self._progress_at = time.monotonic()
            text = self._agent.secrets.hide(encodable(message or ("" if total else f"{progress:g}")))
            self._show(progress=min(1, max(0, progress / total)) if total else None, progress_text=text[:200])

    def _show(self, **changes: Any) -> None:
        self._card = self._card.model_copy(update=changes)
        self._agent.emit(self._card)

    def _finish(self, state: CallState, outcome: Outcome, began: float | None = None) -> None:
        seconds = None if began is None else round(time.monotonic() - began, 3)
        found = {"result": outcome.text, "stored": outcome.stored, "counts": outcome.counts, "fault": outcome.fault}
        self._card = self._card.model_copy(update={"state": state, "seconds": seconds, **found})
        self._agent.record(self._card)

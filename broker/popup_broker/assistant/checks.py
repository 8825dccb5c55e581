"""The checks that every tool call and every result passes. To add one, write a `Check` and list it in `chain`."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from popup_broker.assistant.builtin.project import Project
from popup_broker.assistant.builtin.tools import TOOLS
from popup_broker.assistant.servers import Offered, Outcome
from popup_broker.assistant.trouble import Denied
from popup_protocol.privacy import MASK, mask
from popup_protocol.storage import paths
from popup_protocol.storage.conversation import Risk, Session, new_id
from popup_protocol.storage.settings import AssistantSettings
from popup_protocol.wire.assistant import Scene

LARGE_RESULT_CHARACTERS = 6000
_PREVIEW_CHARACTERS = 1500
# Do not mask secrets shorter than this. Such a secret also occurs inside ordinary words, where a reader could guess the
# masked letters and so learn the secret.
_SHORTEST_SECRET = 6
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


@dataclass(frozen=True)
class Call:
    tool: Offered
    arguments: Any
    # Asks the user to confirm the call, and returns whether they allowed it.
    confirm: Callable[[Risk], Awaitable[bool]]


class Check:
    async def before(self, call: Call) -> None:
        """Raise Denied to keep the call from running."""

    def after(self, call: Call, outcome: Outcome) -> None:
        """Modify the outcome before it is shown, saved or sent to the model. Also runs for failed calls."""


class ValidArguments(Check):
    async def before(self, call: Call) -> None:
        if not isinstance(call.arguments, dict):
            raise Denied("arguments", "Invalid arguments: they must be one JSON object. Correct them and call again.")
        schema = call.tool.described.input_schema
        validator = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        try:
            validator.check_schema(schema)
            # Pass an empty registry, so that the validator never fetches a `$ref` from the network.
            fault = jsonschema.exceptions.best_match(validator(schema, registry=Registry()).iter_errors(call.arguments))
        except (jsonschema.SchemaError, Unresolvable, RecursionError, re.error):
            raise Denied("schema", "This tool's schema is not valid, so its arguments cannot be checked.") from None
        if fault:
            where = f"{fault.json_path.removeprefix('$.')}: " if fault.path else ""
            raise Denied("arguments", f"Invalid arguments: {where}{fault.message[:500]}. Correct them and call again.")


class Confirmation(Check):
    """Asks for the user's consent if a tool call may write, or would read a folder outside a git repository."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._risk_of_reading: asyncio.Task[Risk] | None = None

    async def before(self, call: Call) -> None:
        if not call.tool.server.is_builtin:
            risk = _risk_of(call.tool)
        elif TOOLS[call.tool.described.name].reads_project:
            # Check the folder in one task that all of a question's tool calls await. Git then runs only once, and the
            # calls continue in their original order.
            self._risk_of_reading = self._risk_of_reading or asyncio.create_task(asyncio.to_thread(self._weigh_reading))
            risk = await self._risk_of_reading
        else:
            risk = "none"
        if risk != "none" and not await call.confirm(risk):
            raise Denied(None, "The person did not allow this call, so it did not run. Do not repeat it.")

    def _weigh_reading(self) -> Risk:
        try:
            project = Project(self._scene.project, self._scene.machine)
        except Denied:
            return "none"  # There is no folder to read, so the tool itself will refuse.
        return "none" if project.is_in_project_repository() else "no-repository"


def _risk_of(tool: Offered) -> Risk:
    hints = tool.described.annotations
    if hints is None:
        return "unmarked"
    if hints.destructive_hint:
        return "destructive"
    if hints.read_only_hint:
        return "none" if tool.server.is_trusted else "claims-read-only"
    # In MCP, `destructiveHint` defaults to true for a tool that writes.
    return "destructive" if hints.read_only_hint is False and hints.destructive_hint is None else "unmarked"


class Secrets(Check):
    """Masks likely credentials, and known ones: the API key, the servers' secrets, and secrets given to agents."""

    def __init__(self, key: str, settings: AssistantSettings) -> None:
        self._known = [key, *_PASSWORD_IN_URL.findall(f"{settings.base_url} {settings.proxy}")]
        for server in settings.servers.values():
            self._known += [value for name, value in server.env.items() if _SECRET_NAME.search(name)]
            self._known += _PASSWORD_IN_URL.findall(" ".join((*server.args, *server.env.values())))

    def hide(self, text: str) -> str:
        for secret in sorted({*self._known, *_given_to_agents()}, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, MASK)
        return mask(text)

    def after(self, call: Call, outcome: Outcome) -> None:
        outcome.text = self.hide(outcome.text)


def _given_to_agents() -> Iterable[str]:
    for path in paths.secrets_folder().rglob("*"):
        with suppress(OSError):
            yield path.read_bytes().decode(errors="replace").strip()


class LargeResults(Check):
    """Stores a large result, and gives the model its beginning and the id with which to read the rest."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def after(self, call: Call, outcome: Outcome) -> None:
        if len(outcome.text) > LARGE_RESULT_CHARACTERS:
            outcome.stored = new_id()
            self._session.store(outcome.stored, outcome.text)
            outcome.text = summary(outcome.text, outcome.stored, _PREVIEW_CHARACTERS)


def summary(text: str, result_id: str, preview: int) -> str:
    return (
        f"This is large: {len(text):,} characters in {text.count(chr(10)) + 1:,} lines. It is stored with the id "
        f'"{result_id}". Call read-result with that id to read or search it. It begins:\n{text[:preview]}…'
    )


def chain(secrets: Secrets, session: Session, scene: Scene) -> list[Check]:
    """Return the checks, in the order in which they are applied to a tool call and its result."""
    return [ValidArguments(), Confirmation(scene), secrets, LargeResults(session)]

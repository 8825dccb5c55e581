"""What the window and the assistant's process say to each other: one JSON object a line, on stdin and stdout.

No message names a request or carries an answer, so the assistant has no way to answer one.
"""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from popup_protocol.language import Translate
from popup_protocol.model import Model, Text
from popup_protocol.storage.conversation import Cause, Item, Problem, Question, Reply, ToolCall, new_id

MOST_QUESTION_CHARACTERS = 20_000
MOST_REQUEST_CHARACTERS = 200_000

KeyPlace = Literal["none", "keychain", "file"]


class Scene(Model):
    """Describes what is on screen, for the assistant. It holds only what agents sent, never the person's draft."""

    # Identifies the request on screen. It is a hash, because the assistant must not learn the request's id.
    about: str = ""
    project: Text = ""
    # The name of the paired machine that sent the request, or "" if it came from this machine.
    machine: Text = ""
    host: Text = ""
    topic: Text = ""
    request: Text = ""
    # A one-line summary of each other request that is waiting for an answer.
    inbox: tuple[Text, ...] = ()


class Ask(Model):
    """Asks the assistant a question. To retry a question that failed, send it again with the same id."""

    type: Literal["ask"] = "ask"
    id: str = Field(default_factory=new_id)
    text: Text
    scene: Scene

    def question(self) -> Question:
        scene = self.scene
        return Question(
            id=self.id, turn=self.id, text=self.text, about=scene.about, topic=scene.topic, project=scene.project
        )


class Decide(Model):
    """Whether the person allows a tool call that needs consent."""

    type: Literal["decide"] = "decide"
    call: str
    run: bool


class StoreKey(Model):
    """Stores a service's API key. An empty key deletes the stored one."""

    type: Literal["store-key"] = "store-key"
    # The service's scheme, host and port, as returned by `service_of`.
    service: str
    key: Text = Field(repr=False)


class Do(Model):
    """A command with no arguments. `open` loads the conversation, and `test` checks the connection to the model."""

    type: Literal["open", "stop", "clear", "test"]


class Replay(Model):
    type: Literal["replay"] = "replay"
    items: tuple[Item, ...]


class Delta(Model):
    """The next chunk of a streaming reply's text."""

    type: Literal["delta"] = "delta"
    id: str
    text: Text


class Finished(Model):
    type: Literal["finished"] = "finished"
    turn: str


class Tested(Model):
    type: Literal["tested"] = "tested"
    problem: Problem | None = None


class KeyState(Model):
    type: Literal["key"] = "key"
    place: KeyPlace
    problem: Problem | None = None


Order = Ask | Decide | StoreKey | Do
Event = Question | Reply | ToolCall | Problem | Replay | Delta | Finished | Tested | KeyState

ORDERS: TypeAdapter[Order] = TypeAdapter(Annotated[Order, Field(discriminator="type")])
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def line_of(message: Order | Event) -> bytes:
    return message.model_dump_json().encode() + b"\n"


def cause_words(tr: Translate, cause: Cause) -> str:
    """Return the message that explains why the assistant could not finish answering a question."""
    words: dict[Cause, str] = {
        "settings": tr("The assistant is not set up."),
        "key": tr("The service did not accept the key."),
        "keychain": tr("The key could not be read or stored."),
        "rate-limit": tr("The service's rate limit or quota has been reached."),
        "unreachable": tr("The service cannot be reached."),
        "timeout": tr("The service did not answer in time."),
        "not-found": tr("The service does not know this model or address."),
        "service": tr("The service reported an error."),
        "broken-stream": tr("The reply broke off."),
        "empty": tr("The model replied with nothing."),
        "no-tools": tr("The model answers, but did not call a tool. Choose a model that can."),
        "cut-short": tr("The service cut the reply short."),
        "too-long": tr("This does not fit in the model's context."),
        "steps": tr("The question reached its limit of steps."),
        "stopped": tr("Stopped"),
        "server": tr("A server could not start, so its tools are missing."),
        "storage": tr("The conversation could not be read or saved."),
        "crashed": tr("The assistant stopped unexpectedly."),
    }
    return words[cause]

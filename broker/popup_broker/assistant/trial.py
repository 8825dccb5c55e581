"""The "Test the connection" button. To pass, the model must make a tool call and then accept a made-up result."""

from popup_broker.assistant import context
from popup_broker.assistant.builtin.tools import TOOLS
from popup_broker.assistant.completion import Completion
from popup_broker.assistant.service import Service
from popup_broker.assistant.trouble import Trouble
from popup_protocol.storage.conversation import Item, Question

_SYSTEM = "You are testing a connection. Use your tools."
_QUESTION = 'Call the read-file tool with the path "test.txt". Then tell me the word that is in that file.'
_RESULT = "1\tready"
_ROOM = 1 << 30


async def try_out(service: Service) -> None:
    """Test the service, and raise Trouble on failure. No tool runs, and no project or conversation data is sent."""
    tools = [context.definition(name, tool.description, tool.schema()) for name, tool in TOOLS.items()]
    turn: list[Item] = [Question(turn="test", text=_QUESTION)]

    async def respond() -> Completion:
        messages = context.Prompt(service.name, hide=str).messages(_SYSTEM, [], turn, _ROOM)
        completion = await service.respond(messages, tools, lambda _: None)
        completion.check_usable()
        return completion

    reply, calls = (await respond()).items("test", "step", service.name)
    if not calls:
        raise Trouble("no-tools")
    turn += [*filter(None, [reply]), *(call.model_copy(update={"result": _RESULT}) for call in calls)]
    await respond()

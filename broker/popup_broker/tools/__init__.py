"""The tools that agents can call."""

from popup_broker.tools.confirm import ConfirmAction
from popup_broker.tools.notify import NotifyUser
from popup_broker.tools.question import AskUserQuestion
from popup_broker.tools.tool import ToolRegistry

TOOLS = ToolRegistry(AskUserQuestion(), ConfirmAction(), NotifyUser())

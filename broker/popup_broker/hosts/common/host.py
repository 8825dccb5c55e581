"""The description of a host as an MCP client."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from popup_broker.install.config import Config


class Host(NamedTuple):
    """What a host is called, where it is configured, and how it treats a call that waits for a person."""

    name: str
    title: str
    # What the host calls itself in MCP's `clientInfo`.
    client_names: tuple[str, ...]
    # One configuration for each edition of the host, the usual one first. The paths depend on the environment.
    configs: Callable[[], Sequence[Config]]
    # The host's default timeout for a tool call, in seconds. If its editions differ, this is the shortest.
    call_limit: int | None = None
    progress_resets_limit: bool = False
    # The first release of the host that is known to have a longer timeout than `call_limit`, and that timeout.
    later_limit: tuple[str, int] | None = None
    # True if the host may stop waiting for a call without cancelling it. A repeat of that call then replaces it.
    abandons_calls: bool = False
    # True if the host sends a cancellation even after it has used the call's result.
    cancels_after_result: bool = False
    # True if the host drops a result's images when the result also has `structuredContent`.
    structured_content_hides_images: bool = False
    # Where the host gives the calling session's id: a field of the call's `_meta`, or an environment variable.
    session_in_meta: str = ""
    session_variable: str = ""

"""Pairing with other machines: the desktop's list of their keys, and the token that each of them stores."""

import base64
import os
from typing import Literal

from pydantic import Field

from popup_protocol import UserFacingError
from popup_protocol.discovery import access
from popup_protocol.discovery.access import Address, Key, KeyPair
from popup_protocol.model import Model
from popup_protocol.storage.files import delete, write_whole
from popup_protocol.storage.paths import TOKEN_VARIABLE, desktop_token_file

_TOKEN_PREFIX = "popup1_"


class BadToken(UserFacingError, ValueError):
    """A pairing token is cut off or damaged."""


class Pairings(Model):
    version: Literal[1] = 1
    machines: dict[str, Key] = Field(default_factory=dict)


def paired_machines() -> dict[str, str]:
    """The public key of each paired machine, by its name."""
    return (access.read(Pairings, access.run_file("pairings.json")) or Pairings()).machines


def pair(name: str) -> Address:
    """Generate a key pair for a machine, replacing any earlier one. Only the public key is stored here."""
    identity, keys = access.identity(), KeyPair.generate()
    with access.lock("keys"):
        access.write(access.run_file("pairings.json"), Pairings(machines={**paired_machines(), name: keys.public}))
    return Address(port=identity.port, server_key=identity.server.public, client=keys)


def unpair(name: str) -> bool:
    with access.lock("keys"):
        machines = paired_machines()
        if machines.pop(name, None) is None:
            return False
        access.write(access.run_file("pairings.json"), Pairings(machines=machines))
        return True


def to_token(address: Address) -> str:
    fields = address.model_dump_json(exclude_none=True)
    return _TOKEN_PREFIX + base64.urlsafe_b64encode(fields.encode()).decode().rstrip("=")


def from_token(token: str, source: str) -> Address:
    # Terminals wrap a long token, and copying it can bring the line breaks along.
    body = "".join(token.split()).removeprefix(_TOKEN_PREFIX)
    try:
        return Address.model_validate_json(base64.urlsafe_b64decode(body + "=="))
    except ValueError:
        raise BadToken(
            f"{source} holds no whole pairing token. Run `popup-mcp pair NAME` on the desktop, and give the token, "
            f"which begins with {_TOKEN_PREFIX}, to `popup-mcp connect` here."
        ) from None


def remember_desktop(address: Address) -> None:
    write_whole(desktop_token_file(), to_token(address))


def forget_desktop() -> None:
    delete(desktop_token_file())


def paired_desktop() -> Address | None:
    """Return the address of the paired desktop's GUI, or None if this machine is not connected to one."""
    if token := os.environ.get(TOKEN_VARIABLE):
        return from_token(token, TOKEN_VARIABLE)
    path = desktop_token_file()
    return from_token(path.read_text("utf-8", "replace"), str(path)) if path.exists() else None

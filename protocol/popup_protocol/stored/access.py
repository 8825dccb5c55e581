"""The run folder: who is the GUI, where it listens, and which keys it admits."""

import contextlib
import logging
import random
import socket
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

import filelock
import zmq
from pydantic import Field, ValidationError

from popup_protocol import paths
from popup_protocol.model import Model
from popup_protocol.stored.files import private_folder, write_whole

log = logging.getLogger(__name__)

Key = Annotated[str, Field(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$")]
Port = Annotated[int, Field(ge=1, le=65535)]
M = TypeVar("M", bound=Model)


class KeyPair(Model):
    public: Key
    secret: Key

    @classmethod
    def generate(cls) -> Self:
        public, secret = zmq.curve_keypair()
        return cls(public=public.decode(), secret=secret.decode())


class Address(Model):
    """All that a client needs to reach the GUI."""

    version: Literal[1] = 1
    port: Port
    server_key: Key
    client: KeyPair

    @property
    def url(self) -> str:
        return f"tcp://127.0.0.1:{self.port}"


class Identity(Model):
    """The GUI's keys and usual port. They outlast its restarts, so that pairings and tunnels do too."""

    version: Literal[1] = 1
    port: Port
    server: KeyPair
    local: KeyPair


class Endpoint(Model):
    """Written by the running GUI once it listens."""

    version: Literal[1] = 1
    address: Address
    pid: int
    written_at: float
    release: str
    protocol: int


def run_file(name: str) -> Path:
    return private_folder(paths.run_folder()) / name


def lock(name: Literal["gui", "spawn", "keys"]) -> filelock.BaseFileLock:
    """`gui` is held by the one GUI, `spawn` by the broker starting it, `keys` by whoever changes keys."""
    return filelock.FileLock(run_file(f"{name}.lock"), mode=0o600, thread_local=False)


def read(model: type[M], name: str) -> M | None:
    try:
        return model.model_validate_json(run_file(name).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        log.warning("%s is damaged and was ignored", name)
        return None


def write(name: str, record: Model) -> None:
    write_whole(run_file(name), record.model_dump_json(indent=2))


def identity() -> Identity:
    with lock("keys"):
        known = read(Identity, "identity.json")
        if known is None:
            known = Identity(port=free_port(), server=KeyPair.generate(), local=KeyPair.generate())
            write("identity.json", known)
        return known


def free_port() -> int:
    """Below every system's range for outgoing connections, one of which could otherwise take it later."""
    for port in random.SystemRandom().sample(range(20000, 32000), 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no port from 20000 to 31999 on 127.0.0.1 can be listened on")


def gui_is_running() -> bool:
    try:
        with lock("gui").acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


def published_endpoint() -> Endpoint | None:
    return read(Endpoint, "endpoint.json")


def running_endpoint() -> Endpoint | None:
    endpoint = published_endpoint()
    return endpoint if endpoint and gui_is_running() else None


def publish_endpoint(endpoint: Endpoint) -> None:
    write("endpoint.json", endpoint)


def retract_endpoint() -> None:
    run_file("endpoint.json").unlink(missing_ok=True)

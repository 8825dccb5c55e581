"""The files in the run folder that hold the GUI's keys and port, which a client needs in order to connect."""

import contextlib
import logging
import random
import socket
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

import zmq
from pydantic import Field, ValidationError

from popup_protocol.model import Model
from popup_protocol.storage import paths
from popup_protocol.storage.files import private_folder, when_not_in_use, write_whole
from popup_protocol.storage.locks import Lock
from popup_protocol.system import namespaces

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

    def mended(self) -> Self:
        """Return the pair with its public key derived from the secret key, or a new pair if that key is invalid."""
        try:
            return self.model_copy(update={"public": zmq.curve_public(self.secret.encode()).decode()})
        except zmq.ZMQError:
            return self.generate()


class Address(Model):
    """The port and the keys that a client needs to connect to the GUI."""

    version: Literal[1] = 1
    port: Port
    server_key: Key
    client: KeyPair
    # Linux only: the id of the network namespace in which the GUI listens on `port`.
    network: int | None = None
    # Linux only: the path of a Unix socket, for clients in other network namespaces.
    socket: str | None = None

    @property
    def url(self) -> str:
        if self.socket and self.network != namespaces.network_of():
            return namespaces.socket_url(Path(self.socket))
        return f"tcp://127.0.0.1:{self.port}"


class Identity(Model):
    """The GUI's keys and default port. They are kept across restarts, so that pairings and tunnels keep working."""

    version: Literal[1] = 1
    port: Port
    server: KeyPair
    local: KeyPair

    def local_address(self, port: int) -> Address:
        return Address(port=port, server_key=self.server.public, client=self.local)


def run_file(name: str) -> Path:
    return private_folder(paths.run_folder()) / name


def lock(name: Literal["spawn", "keys"]) -> Lock:
    """Return a lock between processes. `spawn` is held while starting a GUI, and `keys` while changing stored keys."""
    return Lock(run_file(f"{name}.lock"))


def read(model: type[M], path: Path) -> M | None:
    try:
        return model.model_validate_json(when_not_in_use(path.read_bytes))
    except FileNotFoundError:
        return None
    except ValidationError:
        log.warning("%s is damaged and was ignored", path.name)
        return None


def write(path: Path, record: Model) -> None:
    write_whole(path, record.model_dump_json(indent=2, exclude_none=True))


def identity() -> Identity:
    """Return the GUI's stored keys and port, creating them if missing and repairing them if damaged."""
    path = run_file("identity.json")
    with lock("keys"):
        stored = read(Identity, path)
        if stored is None:
            sound = Identity(port=free_port(), server=KeyPair.generate(), local=KeyPair.generate())
        else:
            sound = stored.model_copy(update={"server": stored.server.mended(), "local": stored.local.mended()})
        if sound != stored:
            if path.exists():
                log.warning("%s was damaged and has been mended. If a paired machine cannot ask, pair it again", path)
            write(path, sound)
        return sound


def keep_identity(running: Identity) -> None:
    """Write the running GUI's keys and port back to their file, after that file was deleted."""
    with lock("keys"):
        write(run_file("identity.json"), running)


def free_port() -> int:
    """Return an unused port below every system's ephemeral range, so that no outgoing connection will take it."""
    for port in random.SystemRandom().sample(range(20000, 32000), 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no port from 20000 to 31999 on 127.0.0.1 can be listened on")

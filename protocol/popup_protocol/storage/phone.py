"""The stored phone settings: how the page is served, and which phones the person has approved."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from popup_protocol.model import Language, Model, Text
from popup_protocol.storage import paths, records
from popup_protocol.storage.files import delete, write_whole
from popup_protocol.storage.settings import service_of

DEFAULT_PORT = 47611
# The HTTPS ports that Tailscale allows for both Serve and Funnel.
TAILSCALE_PORTS = (443, 8443, 10000)
MOST_DEVICES = 20

FrontName = Literal["tailscale", "funnel", "wifi", "url"]


class Serving(Model):
    """How the phone's page is served. Phone access is on as long as this record is stored."""

    version: Literal[1] = 1
    front: FrontName
    # If `front` is "url": the page's public origin on the person's proxy.
    url: Text = ""
    port: int = Field(DEFAULT_PORT, gt=0, lt=1 << 16)
    # If `front` is "wifi": the network on which it was turned on, such as `192.168.1.0/24`.
    network: Text = ""
    # Whether phone access was turned on by a CLI command. If so, the window warns before pairing a phone, because an
    # agent could have run that command.
    by_command: bool = False

    @property
    def address(self) -> str:
        """Return the address for which a phone's approval is valid.

        It includes the port, because another program could start listening on a port that we used earlier.
        """
        return {"url": f"{self.url} {self.port}", "funnel": "tailscale"}.get(self.front, self.front)


class Device(Model):
    """A phone that the person has admitted."""

    name: Text
    # The raw P-256 public key, in URL-safe Base64.
    key: Text
    # The page's address (`Serving.address`) when the phone was approved. The phone is refused at any other address.
    address: Text
    # Whether the phone was approved in the window. A hub that has a window accepts only such phones.
    in_window: bool
    added_at: float
    last_seen: float
    language: Language = "en"
    # The browser's subscription to Web Push.
    push: dict[str, Any] | None = None

    def is_accepted(self, serving: Serving | None, has_window: bool) -> bool:
        return serving is not None and self.address == serving.address and (self.in_window or not has_window)


class _Devices(Model):
    version: Literal[1] = 1
    devices: tuple[Device, ...] = ()


def origin_of(url: str) -> str:
    """Return the URL's origin in a browser's form. Raise ValueError if it is not safe to serve the page there."""
    origin = service_of(url.strip())
    parts = urlsplit(url.strip()) if origin else None
    if not parts or parts.scheme not in ("http", "https") or parts.username is not None or not origin.isascii():
        raise ValueError("should be an address in ASCII, such as https://desk.example.org")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("should have no path, because the page must have its whole origin to itself")
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1"):
        raise ValueError("should start with https://. Only http://localhost:PORT may be plain HTTP")
    return origin


def load_serving() -> Serving | None:
    return records.load(Serving, paths.phone_file())


def save_serving(serving: Serving | None) -> None:
    if serving:
        write_whole(paths.phone_file(), serving.model_dump_json())
    else:
        delete(paths.phone_file())


def load_devices() -> tuple[Device, ...]:
    return (records.load(_Devices, _devices_file()) or _Devices()).devices


def save_devices(devices: Iterable[Device]) -> None:
    write_whole(_devices_file(), _Devices(devices=tuple(devices)).model_dump_json())


def _devices_file() -> Path:
    return paths.data_folder() / "phones.json"

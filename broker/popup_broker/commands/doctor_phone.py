"""The phone checks of `popup-mcp doctor`. They use the same wording as Settings → Phone."""

from collections.abc import Iterator
from typing import Literal

from popup_protocol.discovery.seats import MAIN_SEAT
from popup_protocol.language import translator
from popup_protocol.reach import alerts
from popup_protocol.storage.phone import Device, load_devices, load_serving
from popup_protocol.wire.client import exchange
from popup_protocol.wire.phone import PhoneCommand, PhoneReply

# One line of the report: its level, subject, text and fix. The level is never FAIL, as popups work without a phone.
Found = tuple[Literal["ok", "note"], str, str, str]


def phone_findings() -> Iterator[Found]:
    if not (serving := load_serving()):
        return
    endpoint = MAIN_SEAT.running_endpoint()
    try:
        reply = endpoint and exchange(endpoint.address, PhoneCommand(action="status"), 5)
    except TimeoutError:
        reply = None
    if not (isinstance(reply, PhoneReply) and reply.reach):
        yield "note", "Phone", "it is on, but nothing serves its page", "Start popup-mcp-gui."
        return
    yield "note" if reply.reach.cause else "ok", "Phone", reply.reach.words(translator("en")), ""
    if devices := [device for device in load_devices() if device.is_accepted(serving, reply.has_window)]:
        yield "ok", "Phones", ", ".join(device.name for device in devices), ""
        yield from _alerts(devices)
    else:
        yield "note", "Phones", "none has been added at this address", "Run: popup-mcp phone pair"


def _alerts(devices: list[Device]) -> Iterator[Found]:
    try:
        record = alerts.load_record()
    except (OSError, ValueError):
        yield "note", "Alerts", f"{alerts.record_file()} cannot be read", "Set the service up again."
        return
    latest = {delivery.target: delivery for delivery in record.deliveries}
    names = [device.name for device in devices if device.push or device.name in latest]
    names += [record.service.name] if record.service else []
    if not names:
        yield "note", "Alerts", "they are off", "Allow alerts on the phone's page, or add a service in the settings."
    for name in names:
        delivery = latest.get(name)
        words = delivery.words(translator("en")) if delivery else "none has been sent yet"
        yield "note" if delivery and delivery.outcome != "accepted" else "ok", f"Alerts to {name}", words, ""

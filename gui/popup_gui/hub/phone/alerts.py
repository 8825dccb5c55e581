"""Sends alerts to phones when `AlertRule` says so, records each delivery's result, and keeps the machine awake."""

import logging
import math
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress

from popup_gui.hub.hub import Hub
from popup_gui.hub.phone.alert_rule import AlertRule
from popup_gui.hub.phone.awake import Awake
from popup_gui.hub.phone.call import Call, Json
from popup_gui.hub.phone.devices import Devices
from popup_protocol.language import Translate, translator
from popup_protocol.reach import alerts as stored
from popup_protocol.reach.alerts import Alert, AlertRecord, Delivery, Service, Subscription
from popup_protocol.wire.relay import Head, Refusal

log = logging.getLogger(__name__)

# The delay before each successive retry of an alert that was not delivered.
_RETRY_SECONDS = (30, 120, 600)
# Keep the machine awake this long while it waits for the person to answer a request or reply to a finished turn.
_AWAKE_FOR_ANSWER_SECONDS = 1800
# Do not alert for a turn that ended more than this long before the hub started.
_OLD_NEWS_SECONDS = 60


class PhoneAlerts:
    """Decides which alerts the relay sends. None is sent until `attach` has given the page's address."""

    def __init__(
        self, hub: Hub, devices: Devices, tell_relay: Callable[[Head], object], post_change: Callable[[], object]
    ) -> None:
        """`post_change` tells the views to refresh. It must be safe to call from any thread."""
        self._hub = hub
        self._devices = devices
        self._tell_relay = tell_relay
        self._changed = post_change
        self._rule = AlertRule()
        self._started = hub.clocks.wall()
        # The targets with a test alert in flight, each with the page's calls that wait for the result.
        self.testing: dict[str, list[Call]] = {}
        # For each target that has not got the current alert: when to try next, and how many attempts have failed. The
        # time is infinite while an attempt is in progress.
        self._retries: dict[str, tuple[float, int]] = {}
        # The page's address while a relay serves it, and otherwise empty.
        self._origin = ""
        self.awake = Awake(post_change)
        # Called when a real alert, not a test, fails for a target that was not already failing.
        self.on_failure: Callable[[Delivery], object] = lambda _: None
        self.record = AlertRecord()
        # The path of the alert record's file if it could not be read, and otherwise empty.
        self.problem = ""
        try:
            self.record = stored.load_record()
        except (OSError, ValueError):
            self.problem = str(stored.record_file())

    @property
    def can_send(self) -> bool:
        return bool(self._origin)

    @property
    def targets(self) -> dict[str, Subscription | Service]:
        found: dict[str, Subscription | Service] = {}
        for device in self._devices.usable:
            with suppress(ValueError):
                found[device.name] = Subscription.model_validate(device.push)
        return found | ({service.name: service} if (service := self.record.service) else {})

    @property
    def deliveries(self) -> dict[str, Delivery]:
        """Return the latest alert delivery result for each paired phone and for the notification service."""
        names = {*self.targets, *(device.name for device in self._devices.all)}
        return {each.target: each for each in self.record.deliveries if each.target in names}

    def set_service(self, service: Service | None) -> None:
        """Set or clear the service that alerts are sent through. Raises OSError if the choice cannot be saved."""
        former = self.record.service.name if self.record.service else None
        record = AlertRecord(service=service, deliveries=self._deliveries_but(former))
        stored.save_record(record)
        self.record, self.problem = record, ""
        self._changed()

    def attach(self, origin: str) -> None:
        """Set the address of the phone's page.

        An empty address means that the relay has ended. Pending test alerts then fail, and other alerts in flight are
        retried.
        """
        self._origin = origin
        if not origin:
            self._retries |= {name: (0, tries) for name, (due, tries) in self._retries.items() if due == math.inf}
            for name in list(self.testing):
                self._end_test(Delivery(target=name, outcome="unreached", reply="the relay has ended"))

    def test(self, *names: str) -> None:
        """Send a test alert to the named targets, or to all if none is named, even in Do Not Disturb mode."""
        names = tuple(name for name in names or self.targets if name not in self.testing and self.can_send)
        self.testing.update({name: [] for name in names})
        self._send(names, lambda tr: tr("This is a test alert."))
        self._changed()

    def tick(self, now: float, idle_seconds: Callable[[], float | None], is_watched: bool) -> float:
        """Do the work that is due at `now` (monotonic time), and return the next deadline."""
        if not self._devices.usable:
            self.awake.hold(False)
            return math.inf
        settings, (waiting, is_working) = self._hub.settings.current, self._survey()
        awake_for = max(waiting.values(), default=0) + _AWAKE_FOR_ANSWER_SECONDS - self._hub.clocks.wall()
        self.awake.hold(settings.keep_awake and (is_working or awake_for > 0))
        deadline = now + awake_for if settings.keep_awake and awake_for > 0 else math.inf
        self._rule.follow(now, waiting)
        if is_watched:
            self._rule.person_reacted()
        if not waiting:
            self._retries.clear()
        if settings.do_not_disturb or not (self.can_send and (self._rule.has_news or self._retries) and self.targets):
            return deadline
        if self._rule.has_news and self._rule.take_alert(now, settings, idle_seconds(), is_watched):
            self._retries = dict.fromkeys(self.targets, (now, 0))
        for name, (due, tries) in list(self._retries.items()):
            if due <= now:
                self._retries[name] = math.inf, tries
                self._send([name], self._counts_in_words)
        return min(deadline, self._rule.next_look(now), *(due for due, _ in self._retries.values()))

    def delivered(self, head: Head) -> None:
        """Handle the relay's report on whether one alert was delivered."""
        delivery = Delivery.model_validate(head["delivery"])
        name, before = delivery.target, self.deliveries.get(delivery.target)
        tries = self._retries.pop(name, (0, 0))[1]
        if name in self.testing:
            self._end_test(delivery)
        elif delivery.outcome != "accepted":
            if delivery.outcome == "unreached" and tries < len(_RETRY_SECONDS):
                self._retries[name] = self._hub.clocks.steady() + _RETRY_SECONDS[tries], tries + 1
            if before is None or before.outcome == "accepted":
                log.warning("an alert was not delivered; `popup-mcp doctor` says why")
                self.on_failure(delivery)
        for device in self._devices.all:
            if delivery.outcome == "gone" and device.name == name:
                self._devices.update(device.key, push=None)
        self._keep((*self._deliveries_but(name), delivery))

    # Handlers for calls from the phone's page.

    def subscribe_page(self, call: Call) -> Json:
        given = call.body.subscription
        try:
            push = given and Subscription.model_validate({"endpoint": given["endpoint"], **given["keys"]}).plain()
        except (ValueError, KeyError, TypeError):
            raise Refusal("bad-call", detail="this is no subscription at a known push service") from None
        if (device := self._devices.find(call.key)) and device.push != push:
            self._devices.update(call.key, push=push)
            self._keep(self._deliveries_but(device.name))
        return {}

    def test_page(self, call: Call) -> Json | None:
        """Send a test alert to the calling phone's push subscription, or to the notification service if it has none."""
        device, service, targets = self._devices.find(call.key), self.record.service, self.targets
        name = device.name if device and device.name in targets else service.name if service else ""
        if name:
            self.test(name)
        if name not in self.testing:
            return {"ok": False, "words": call.tr("Alerts are not turned on.")}
        self.testing[name].append(call)
        return None

    def _end_test(self, delivery: Delivery) -> None:
        for call in self.testing.pop(delivery.target):
            call.send(200, {"ok": delivery.outcome == "accepted", "words": delivery.words(call.tr)})

    def _survey(self) -> tuple[dict[Hashable, float], bool]:
        """Return the wall time at which each waiting item began to wait, and whether any agent is working."""
        waiting: dict[Hashable, float] = {}
        items = self._hub.agenda()
        for item in items:
            if item.requests:
                waiting |= {entry.uid: entry.arrived_at for entry in item.requests}
            elif session := item.session:
                is_news = item.has_unread_turn and item.since > self._started - _OLD_NEWS_SECONDS
                if item.section == "needs-you" or is_news:
                    waiting[session.key, item.state, round(item.since)] = item.since
        return waiting, any(item.state == "working" and item.session and item.session.report.is_busy for item in items)

    def _counts_in_words(self, tr: Translate) -> str:
        counts = self._hub.counts()
        waiting = tr("Waiting: {count}").format(count=counts.waiting) if counts.waiting else ""
        unread = tr("{count} unread").format(count=counts.unread) if counts.unread else ""
        return " · ".join(filter(None, (waiting, unread)))

    def _send(self, names: Collection[str], title: Callable[[Translate], str]) -> None:
        # A phone is alerted in its own language. The notification service uses that of the most recently seen phone.
        languages = {each.name: each.language for each in sorted(self._devices.usable, key=lambda it: it.last_seen)}
        for name, to in self.targets.items():
            if name in names:
                tr = translator(languages.get(name) or next(reversed(languages.values()), "en"))
                body, proxy = tr("Open popup-mcp to answer."), self._hub.settings.current.alert_proxy
                alert = Alert(target=name, to=to, title=title(tr), body=body, link=f"{self._origin}/", proxy=proxy)
                self._tell_relay({"type": "alert", "alert": alert.plain()})

    def _deliveries_but(self, name: str | None) -> tuple[Delivery, ...]:
        return tuple(each for each in self.deliveries.values() if each.target != name)

    def _keep(self, deliveries: tuple[Delivery, ...]) -> None:
        record = AlertRecord(service=self.record.service, deliveries=deliveries)
        # Do not overwrite an unreadable file, because it may hold the person's service settings.
        if record != self.record and not self.problem:
            with suppress(OSError):
                stored.save_record(record)
        self.record = record
        self._changed()

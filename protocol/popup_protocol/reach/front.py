"""The state of the front: the tunnel, proxy or local server that makes the phone's page reachable."""

from typing import Literal

from popup_protocol.language import Translate
from popup_protocol.model import Model, Text

FrontKind = Literal["tailscale", "funnel", "wifi", "url"]


class Reach(Model):
    """The page's address, or why phones cannot reach it. The window, the commands and `doctor` all show this."""

    # The scheme, host and port of the page, or "" if unknown. This is set even if this machine cannot reach the page
    # through the proxy, because a phone may still be able to.
    origin: Text = ""
    # The SHA-256 fingerprint of our own TLS certificate, if the page is served with it.
    fingerprint: Text = ""
    # A code for why the page is unreachable, such as `port-taken`. None if there is no problem.
    cause: Text | None = None
    # The detail for the cause's message: a port, a URL to visit, or another program's error message.
    detail: Text = ""

    def words(self, tr: Translate) -> str:
        """Return a translated status message. For a failure, it also says how to fix it."""
        if self.cause is None:
            return tr("The page is served at {address}").format(address=self.origin)
        wording = _causes(tr).get(self.cause) or tr("The page cannot be served. {detail}")
        return wording.format(detail=self.detail).strip()


class Unreachable(Exception):
    """Raised when the tunnel, proxy or local server for the phone's page cannot start or has stopped."""

    def __init__(self, cause: str, detail: object = "") -> None:
        super().__init__(cause)
        self.reach = Reach(cause=cause, detail=str(detail))


def _causes(tr: Translate) -> dict[str, str]:
    return {
        "starting": tr("Starting…"),
        "port-taken": tr("Another program uses port {detail}. End it, or choose another port."),
        "other-display": tr("The window on another display serves the page."),
        "no-tailscale": tr("Tailscale is not installed. Install it here and on the phone, from {detail}"),
        "tailscale-off": tr("Tailscale is not connected. Start it, and turn it on. {detail}"),
        "logged-out": tr("Tailscale is logged out. Log in with the account that the phone uses."),
        "unapproved": tr("This computer waits for approval in your Tailscale network, at {detail}"),
        "https-off": tr("HTTPS is off in your Tailscale network. Turn on MagicDNS and HTTPS at {detail}"),
        "funnel-off": tr("Funnel is not allowed for this computer. Allow it at {detail}"),
        "needs-operator": tr("Tailscale needs your permission once. Run: sudo tailscale set --operator=$USER"),
        "route-taken": tr(
            "Tailscale already serves something else on port {detail}. "
            "End that, or change its HTTPS port (tailscale_port)."
        ),
        "tailscale-failed": tr("Tailscale stopped serving the page. {detail}"),
        "no-network": tr("This computer is on no local network. Connect it to the Wi-Fi that the phone uses."),
        "other-network": tr(
            "This computer has left the network {detail}. To use the present one, turn the phone off and on."
        ),
        "proxy-unreachable": tr("Your proxy cannot be reached from this computer. {detail}"),
        "proxy-certificate": tr("This computer does not trust your proxy's certificate. {detail}"),
        "proxy-host": tr("Your proxy changes the Host header. Have it pass the header on as it is."),
        "proxy-elsewhere": tr("That address does not lead here. Have your proxy forward it to {detail}"),
    }

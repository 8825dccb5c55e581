"""Finds the local network on which the `--wifi` option serves the phone's page."""

import re
import socket
from ipaddress import IPv4Interface, IPv4Network

import psutil

_PRIVATE = [IPv4Network(block) for block in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]
# Matches the network interfaces of containers, virtual machines and VPNs, which the phone is not connected to.
_VIRTUAL = re.compile(r"(?i)docker|podman|br-|bridge\d|veth|virbr|lx[cd]br|cni|vm|vbox|virtualbox|u?tun|tap|wg|zt|ppp")
_WIRELESS = re.compile(r"(?i)wl|wi-?fi|en0$")


def local_addresses() -> list[IPv4Interface]:
    """This machine's addresses on local networks, with Wi-Fi first."""
    states, found = psutil.net_if_stats(), []
    for name, addresses in sorted(psutil.net_if_addrs().items(), key=lambda pair: not _WIRELESS.match(pair[0])):
        if name in states and states[name].isup and not _VIRTUAL.match(name):
            usable = [each for each in addresses if each.family == socket.AF_INET and each.netmask and not each.ptp]
            found += [IPv4Interface(f"{each.address}/{each.netmask}") for each in usable]
    return [each for each in found if any(each.ip in block for block in _PRIVATE)]


def present_network() -> str:
    """Return the local network that `--wifi` would serve, such as `192.168.1.0/24`, or "" if there is none."""
    return next((str(each.network) for each in local_addresses()), "")

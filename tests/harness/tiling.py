"""i3 and sway, with the hands and eyes of `Desktop`."""

import json
import os
import pwd
import shutil
import socket
import string
import struct
import subprocess
import tempfile
from pathlib import Path

from tests.harness.desktop import Desktop
from tests.harness.waiting import until

# wtype numbers keys in the order in which it meets them, and Xwayland follows a new keymap too late. So every run
# begins by releasing all keys, in one order.
_KEYS = ("Escape", "Return", "Down", "space", *string.ascii_lowercase, *string.digits)
_SAME_KEYMAP = [part for key in _KEYS for part in ("-p", key)]


class _Tiling:
    """What the two have in common: one command language, and one tree of windows."""

    def command(self, text):
        replies = json.loads(self.run(self.messenger, text))
        assert all(reply["success"] for reply in replies), replies

    def go_to_workspace(self, number):
        self.command(f"workspace {number}")

    def nodes(self):
        """Title → node, for each window on the current workspace."""
        current = next(one["name"] for one in self._get("workspaces") if one["focused"])
        workspace = next(
            node for node in _walk(self._get("tree")) if node["type"] == "workspace" and node["name"] == current
        )
        return {node["name"]: node for node in _walk(workspace) if node.get("window") or node.get("app_id")}

    def floats(self, topic):
        node = next(node for title, node in self.nodes().items() if topic in title)
        return node["type"] == "floating_con" or node.get("floating", "").endswith("_on")

    def _get(self, what):
        return json.loads(self.run(self.messenger, "-t", f"get_{what}"))


def _walk(node):
    yield node
    for child in node["nodes"] + node["floating_nodes"]:
        yield from _walk(child)


class I3(_Tiling, Desktop):
    messenger = "i3-msg"

    def _start_window_manager(self):
        config = Path(self._home.name, "i3.conf")
        config.write_text("# i3 config file (v4)\nfont pango:monospace 9\nfocus_follows_mouse no\n")
        self.start("i3", "-c", config)
        until(lambda: self.run("i3-msg", "-t", "get_version"), "i3")


class Sway(_Tiling, Desktop):
    """With `xwayland`, popup-mcp is an X11 program, as it prefers to be. The editor is a Wayland program either way."""

    messenger = "swaymsg"
    tells_idle_time = False

    def __init__(self, xwayland, size="1600x1000"):
        self._processes = []
        self._home = tempfile.TemporaryDirectory()
        self.folder = Path(self._home.name)
        self.display = ""
        self.variables = {
            "XDG_RUNTIME_DIR": str(self.folder),
            "WAYLAND_DISPLAY": "wayland-1",
            "SWAYSOCK": str(self.folder / "sway.sock"),
        }
        self._mouse = socket.socket(socket.AF_UNIX)
        self._config = f"xwayland {'force' if xwayland else 'disable'}\noutput * resolution {size}\n"
        self._config += "focus_follows_mouse no\nswaybg_command -\nswaynag_command -\n"
        # Xwayland admits only sway's own user, who is not the tests' when those run as root.
        admit = f"xhost +si:localuser:{pwd.getpwuid(os.getuid()).pw_name}"
        (self.folder / "started").write_text(f'{admit}; echo "$DISPLAY" > told && mv told display')
        (self.folder / "config").write_text(f"{self._config}exec sh started\n")
        self._start_sway()
        try:
            until((self.folder / "display").exists, "sway", 40)
            self.display = (self.folder / "display").read_text().strip()
            if self.display:
                # Xwayland starts afresh, and forgets whom it admits, when its last program ends.
                self.start("xprop", "-root", "-spy")
            # The seat has a keyboard only while some wtype runs.
            self.start("wtype", *_SAME_KEYMAP, "-s", "3000000")
            until(lambda: self._get("inputs"), "a keyboard")
            self._plug_in_mouse()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self._mouse.close()
        super().__exit__()

    @property
    def environment(self):
        return super().environment | {"QT_QPA_PLATFORM": "wayland"}

    def _start_sway(self):
        headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
        environment = self.environment | headless
        del environment["WAYLAND_DISPLAY"], environment["DISPLAY"]
        user = {}
        if os.getuid() == 0:
            # sway does not run as root.
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            shutil.chown(self.folder, nobody.pw_uid)
        self.start("sway", "--config", self.folder / "config", env=environment, cwd=self.folder, **user)

    def _plug_in_mouse(self):
        """Programs get clicks only from a seat that has a mouse. Debian 12 has no tool that adds one and keeps it."""

        def request(target, opcode, arguments):
            self._mouse.sendall(struct.pack("=IHH", target, opcode, 8 + len(arguments)) + arguments)

        display, registry, manager, pointer = 1, 2, 3, 4
        interface = b"zwlr_virtual_pointer_manager_v1\0"
        self._mouse.settimeout(30)
        self._mouse.connect(str(self.folder / "wayland-1"))
        request(display, 1, struct.pack("=I", registry))  # get_registry
        with self._mouse.makefile("rb") as events:
            announced = b""
            while interface not in announced:
                announced = events.read(struct.unpack("=6xH", events.read(8))[0] - 8)
        request(registry, 0, announced[:-4] + struct.pack("=II", 1, manager))  # bind, at version 1
        request(manager, 0, struct.pack("=II", 0, pointer))  # create_virtual_pointer, on the default seat
        until(lambda: any(device["type"] == "pointer" for device in self._get("inputs")), "a mouse")

    def click_at(self, x, y):
        for step in (f"set {x} {y}", "press button1", "release button1"):
            self.command(f"seat seat0 cursor {step}")

    def configure(self, lines):
        (self.folder / "config").write_text(self._config + "\n".join(lines) + "\n")
        self.command("reload")

    def press(self, *keys):
        for key in keys:
            *modifiers, name = key.split("+")
            down, up = ([part for modifier in modifiers for part in (flag, modifier)] for flag in ("-M", "-m"))
            self._wtype(*down, "-k", name, *up)

    def type(self, text):
        names = ({"\n": "Return", " ": "space"}.get(character, character) for character in text)
        self._wtype(*(part for name in names for part in ("-k", name, "-s", 12)))

    def _wtype(self, *arguments):
        subprocess.run(["wtype", *_SAME_KEYMAP, *map(str, arguments)], env=self.environment, check=True, timeout=30)

    def windows(self):
        managed = {node["id"]: title for title, node in self.nodes().items() if title and title.endswith("popup-mcp")}
        # A toast bypasses the window manager, so it is in no tree.
        on_x11 = super().windows().items() if self.display else ()
        return managed | {
            one: title for one, title in on_x11 if "Redirect State: yes" in self.run("xwininfo", "-id", one)
        }

    def photograph(self, path):
        self.run("grim", path)

"""The key bindings that `doctor` suggests on Wayland, where a program cannot register a global hotkey itself."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from popup_broker.install.entry import own_path
from popup_protocol.storage.hotkey import Hotkey
from popup_protocol.system import programs

_SWAY_MODIFIERS = {"Meta": "Mod4", "Alt": "Mod1"}
_SWAY_WINDOW = '[app_id="popup-mcp"]'


def advice(environment: Mapping[str, str], manager: str, is_native: bool, hotkey: Hotkey | None) -> list[str]:
    """Return an instruction, then the config lines to copy. `manager` names Xwayland's window manager, if any."""
    # Use the full path, because the compositor's PATH often lacks the program's folder.
    words = [own_path(), "gui"] if programs.FROZEN else [str(Path(own_path()).with_name("popup-mcp-gui"))]
    summon, hotkey = shlex.join(words), hotkey or Hotkey(("Ctrl", "Alt"), "J")
    desktop = environment.get("XDG_CURRENT_DESKTOP", "").lower()
    if "hyprland" in desktop or "HYPRLAND_INSTANCE_SIGNATURE" in environment:
        modifiers = " ".join(hotkey.modifiers).replace("Meta", "Super").upper()
        return ["Add to ~/.config/hypr/hyprland.conf:", f"bind = {modifiers}, {hotkey.key}, exec, {summon}"]
    if "sway" in desktop or "SWAYSOCK" in environment or (manager == "wlroots wm" and not desktop):
        key = hotkey.key if hotkey.key[1:].isdigit() else hotkey.key.lower()
        binding = f"bindsym {'+'.join(_SWAY_MODIFIERS.get(name, name) for name in hotkey.modifiers)}+{key} exec"
        # Add a focus command, because sway does not focus a window that is behind a full-screen one or under no_focus.
        window = _SWAY_WINDOW if is_native else '[class="popup-mcp"]'
        lines = [f"{binding} {summon} && swaymsg {shlex.quote(f'{window} focus')}"]
        return ["Add to ~/.config/sway/config:", *lines, *([f"no_focus {_SWAY_WINDOW}"] if is_native else [])]
    return [f"In the desktop's keyboard settings, have {hotkey} run:", summon]

"""Keeping tests out of the real home folder."""


def windows_folders(home):
    """platformdirs asks Windows itself and ignores APPDATA, so it needs variables of its own."""
    roaming, local = (str(home / "AppData" / name) for name in ("Roaming", "Local"))
    return {
        **dict.fromkeys(("APPDATA", "WIN_PD_OVERRIDE_APPDATA"), roaming),
        **dict.fromkeys(("LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), local),
    }

"""The dialog for a host's own permission prompt."""

from popup_gui.dialogs.permission.dialog import PermissionDialog

DIALOG = PermissionDialog

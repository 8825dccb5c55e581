"""The dialog for request-review."""

from popup_gui.dialogs.review.dialog import ReviewDialog

DIALOG = ReviewDialog

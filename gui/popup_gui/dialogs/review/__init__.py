"""The dialog for reviewing a plan or a diff (the `request-review` tool)."""

from popup_gui.dialogs.review.dialog import ReviewDialog

DIALOG = ReviewDialog

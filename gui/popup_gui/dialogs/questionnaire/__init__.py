"""The dialog for ask-user-question."""

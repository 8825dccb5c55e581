"""The list of everything that waits or is unread. It is imported when it is first opened."""

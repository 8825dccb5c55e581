"""Views of long diffs and plans. Each lays out only the rows that are in sight."""

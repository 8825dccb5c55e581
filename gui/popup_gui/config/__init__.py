"""The settings that are in force in this process."""

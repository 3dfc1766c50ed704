"""The unit's console."""

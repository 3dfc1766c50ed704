"""The unit's console and the monitoring room: one page and one JSON API over either."""

"""Getting events to the monitoring room. `notifier.Notifier` is the way in."""

"""One driver for each protocol, behind the `Head` interface."""

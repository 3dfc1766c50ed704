"""Training of the networks. Only this package needs torch."""

"""The zoom camera: talking to its head, learning its geometry, and deciding where it looks."""

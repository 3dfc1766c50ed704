"""The threads of the running unit, and what they share. edge.service wires them together."""

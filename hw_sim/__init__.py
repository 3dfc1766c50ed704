"""A simulated site behind the same ptys, sockets and streams as real hardware."""

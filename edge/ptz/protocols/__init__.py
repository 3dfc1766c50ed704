"""Wire formats: bytes in, bytes out, and no I/O."""

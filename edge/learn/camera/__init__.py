"""The camera model: footage taken back to linear light, staged, and filmed again by a surveillance camera."""

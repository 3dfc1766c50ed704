"""The monitoring room: every unit on one page, through an MQTT broker."""

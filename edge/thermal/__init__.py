"""The board's temperature: its sensors, their log, and the governor that sheds work."""

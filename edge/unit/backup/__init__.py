"""A unit's history, media, users, views and settings in one file, and back."""

"""The installer's checklist, and the acceptance record that is made from it."""

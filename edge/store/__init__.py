"""History, the outbox and evidence files: everything the unit keeps on disk about its alarms."""

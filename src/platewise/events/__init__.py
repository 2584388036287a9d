"""What becomes of events: the watch list, the log, and delivery by webhook and MQTT."""

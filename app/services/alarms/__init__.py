"""Alarms: their causes, their opening and closing, acknowledgements, and the messages sent."""

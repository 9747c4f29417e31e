"""What holds in any sound day, judged from the event log alone."""

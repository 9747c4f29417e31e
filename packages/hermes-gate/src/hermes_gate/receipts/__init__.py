"""What a PASS is bound to, and where it is kept."""

"""What a PASS is bound to, where it is kept, and when it may be stored."""

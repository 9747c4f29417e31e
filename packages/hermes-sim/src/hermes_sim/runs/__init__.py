"""One run: playing it, storing it, and deriving it again from its stored bytes."""

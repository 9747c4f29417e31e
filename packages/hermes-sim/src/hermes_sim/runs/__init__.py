"""One run as evidence: storing it, and deriving it again from its stored bytes."""

"""What a command depends on besides the tree: its tools, their packages, and outside files."""

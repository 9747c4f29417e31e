"""What a report is made of. It holds metadata only, and nothing here reads or writes a file."""

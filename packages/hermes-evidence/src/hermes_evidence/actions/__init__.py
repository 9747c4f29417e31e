"""What runs, writes or signs. It is kept apart from `review`, which only reads."""

"""What "lint passes" and its like mean in one project, and whether that meaning was changed."""

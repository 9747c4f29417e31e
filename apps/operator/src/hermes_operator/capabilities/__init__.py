"""What an action can run: the user's SQL, HTTP and Python."""

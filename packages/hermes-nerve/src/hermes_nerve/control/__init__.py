"""What a controller can ask for, as plain JSON in and out."""

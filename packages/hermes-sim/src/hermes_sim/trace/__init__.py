"""What a run leaves behind: in memory, and as the files of a bundle."""

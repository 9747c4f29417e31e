"""What every reader shares. Content stops here: only names, times, counts and outcomes go on."""

"""One card's runs, from the first model call to the closed card, and their records."""

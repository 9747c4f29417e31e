"""A Definition of Done, and how it is read from a card."""

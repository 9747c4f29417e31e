"""Everything that knows Hermes Agent. The core imports nothing from here."""

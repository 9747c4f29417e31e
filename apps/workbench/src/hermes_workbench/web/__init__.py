"""What every page shares: templates and assets, the loopback server, and its protections."""

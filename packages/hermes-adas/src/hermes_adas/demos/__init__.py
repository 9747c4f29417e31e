"""What `hermes adas demo` and `hermes fixtures` run: controllers that are broken on purpose."""

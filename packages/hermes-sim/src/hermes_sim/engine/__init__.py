"""The step loop and all that it runs. `loop.drive` is the way in."""

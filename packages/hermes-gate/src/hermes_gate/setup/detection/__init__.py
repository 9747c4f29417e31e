"""Find the checks that a project already has, and what CI must install to run them."""

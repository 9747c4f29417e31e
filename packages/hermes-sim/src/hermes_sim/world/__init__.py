"""The physical world: bodies, the car under test, roads, and what can be observed of them."""

"""A card's run on another machine, as its controller sees it."""

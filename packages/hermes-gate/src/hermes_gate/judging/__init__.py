"""Running checks and reviews to earn receipts, and judging a boundary by them."""

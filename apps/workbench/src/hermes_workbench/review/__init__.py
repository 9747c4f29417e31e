"""The review pages. They read through the review facade, and never run or write anything."""

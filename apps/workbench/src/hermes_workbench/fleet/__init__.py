"""Fleet days and decision records as views, for Studio and for reports."""

"""Writers. They see only a report, so they have no content to leak."""

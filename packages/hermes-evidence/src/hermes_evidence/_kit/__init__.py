"""What the packages of the lab share. Exact pins make that safe; no one else is promised it."""

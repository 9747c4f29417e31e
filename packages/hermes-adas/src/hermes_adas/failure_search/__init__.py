"""Search a scenario's parameters for failures that the controller could have avoided."""

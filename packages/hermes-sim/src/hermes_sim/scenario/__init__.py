"""The scenario model: `model`, `actions`, `conditions` and `positions`."""

"""The commands of hermes-sim. `options` holds those that other packages' commands share."""

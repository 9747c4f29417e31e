"""FleetLab Studio: forms, worker processes and routes. The review workbench mounts none."""

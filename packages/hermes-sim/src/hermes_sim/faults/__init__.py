"""Deterministic faults between the sensor, the controller and the actuators."""

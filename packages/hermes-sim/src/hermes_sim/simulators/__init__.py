"""Simulators move the ego. Register one in the `hermes.simulators` entry-point group."""

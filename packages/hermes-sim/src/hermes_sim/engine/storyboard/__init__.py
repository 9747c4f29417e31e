"""The one storyboard interpreter. It moves every actor but the ego, on any simulator."""

from hermes_sim.engine.storyboard.interpreter import VERSION, Storyboard

__all__ = ["VERSION", "Storyboard"]

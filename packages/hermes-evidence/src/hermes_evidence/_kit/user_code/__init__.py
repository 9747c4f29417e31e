"""A class of the user's: know all the code that it loads, and start it as it would start alone."""

from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_evidence._kit.user_code.in_memory import InMemoryCode
from hermes_evidence._kit.user_code.pinned import PinnedCode
from hermes_evidence._kit.user_code.pinning import hold, pin, twin_on_disk
from hermes_evidence._kit.user_code.starting import Code, Started, apart, started

__all__ = [
    "Code",
    "CodeIdentity",
    "InMemoryCode",
    "PinnedCode",
    "Started",
    "apart",
    "hold",
    "pin",
    "started",
    "twin_on_disk",
]

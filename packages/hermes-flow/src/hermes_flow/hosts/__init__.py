"""One module for each host whose history Flow reads. Each is found by being here."""

import importlib
import pkgutil

from ..sources.capture import Capture
from ..sources.reader import Reader


def readers(capture: Capture) -> list[Reader]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f".{name}", __name__).READER(capture) for name in names]

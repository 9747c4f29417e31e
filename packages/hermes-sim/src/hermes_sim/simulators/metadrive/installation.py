"""Whether MetaDrive can run here, and what to do if it cannot."""

from __future__ import annotations

import importlib
import importlib.metadata
import sys
from collections.abc import Iterator

from hermes_evidence._kit.errors import OperationalError
from hermes_evidence._kit.plugins import install_hint

RELEASE = "0.4.3"

_WHAT = "cannot use the simulator metadrive"
_LIBRARIES = "on Debian or Ubuntu, run: apt-get install libgl1 libglib2.0-0"


def installed_version() -> str | None:
    try:
        return importlib.metadata.version("metadrive-simulator")
    except importlib.metadata.PackageNotFoundError:
        return None


def require_metadrive() -> None:
    """Import MetaDrive, or raise an OperationalError that says what is missing."""
    found, install = installed_version(), install_hint("hermes-sim", "metadrive")
    if found is None and sys.version_info >= (3, 12):
        why = f"MetaDrive {RELEASE} does not support Python 3.12 or later"
        raise OperationalError(_WHAT, why, fix=f"with Python 3.11, {install}")
    if found is None:
        raise OperationalError(_WHAT, "MetaDrive is not installed", fix=install)
    if found != RELEASE:
        why = f"MetaDrive {found} is installed, and the calibration is for {RELEASE}"
        raise OperationalError(_WHAT, why, fix=install)
    try:
        importlib.import_module("metadrive")
    except ImportError as error:
        fix = _LIBRARIES if ".so" in str(error) else install
        raise OperationalError(_WHAT, f"MetaDrive does not load: {error}", fix=fix) from None
    if not importlib.import_module("panda3d.core").GraphicsPipeSelection.getGlobalPtr().pipe_types:
        why = "MetaDrive needs OpenGL's libraries to start, even with no window"
        raise OperationalError(_WHAT, why, fix=_LIBRARIES)


def doctor_checks() -> Iterator[tuple[str, str, str]]:
    try:
        require_metadrive()
    except OperationalError as error:
        status = "FAIL" if installed_version() else "NOT_AVAILABLE"
        yield "MetaDrive", status, str(error.problems[0])
    else:
        yield "MetaDrive", "PASS", f"{RELEASE} loads; hermes sim-smoke drives it"

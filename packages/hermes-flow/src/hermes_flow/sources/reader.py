"""What a host's reader does. To add a host, add one module to `hosts/` that sets `READER`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .capture import Capture
from .selection import Selection


class Reader:
    """Puts one host's sessions into `capture`. Lineage, selection and output follow from there.

    A new one is made for each report. It overrides the methods for the inputs that its host has.
    """

    host = ""  # As `--host` names it.

    def __init__(self, capture: Capture) -> None:
        self.capture = capture

    def open_file(self, file: Path) -> None:
        """The rows that follow come from this file."""

    def read_row(self, row: Mapping[str, Any], where: str) -> bool:
        """Read a JSON object from `show FILE`, or return False if this host did not write it.

        The row's own keys are in lower case. `where` is its place in the file, for a note.
        """
        return False

    def companions(self, file: Path) -> Iterable[Path]:
        """Further files of the same run, which `show FILE` reads too."""
        return ()

    def places(self) -> list[Path]:
        """Where this host has history on this machine."""
        return []

    def owns(self, path: Path) -> bool:
        """Whether the file or folder that `--db` names is this host's."""
        return False

    def read_store(self, path: Path | None, selection: Selection, *, all_profiles: bool) -> None:
        """Read at least the selected sessions from there, and name it in `capture.sources`.

        Without a path, read from its `places`.
        """
        raise NotImplementedError

    def finish(self) -> None:
        """Everything has been read. Add the sessions that had to wait for that."""

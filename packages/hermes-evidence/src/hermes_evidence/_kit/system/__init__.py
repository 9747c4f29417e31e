"""Every call of the lab that differs from one operating system to another."""

from hermes_evidence._kit.system.processes import (
    connected_python,
    connection_to_parent,
    flush_output,
    kill_tree,
    tethered,
)
from hermes_evidence._kit.system.publishing import (
    cannot_write,
    rename_no_replace,
    staging_path,
    sync,
    write_new_file,
)

__all__ = [
    "cannot_write",
    "connected_python",
    "connection_to_parent",
    "flush_output",
    "kill_tree",
    "rename_no_replace",
    "staging_path",
    "sync",
    "tethered",
    "write_new_file",
]

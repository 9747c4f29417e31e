"""Every call of the lab that differs from one operating system to another."""

from hermes_evidence._kit.system.folders import OpenFolder
from hermes_evidence._kit.system.locks import lock
from hermes_evidence._kit.system.pipes import Pipes
from hermes_evidence._kit.system.processes import (
    available_cores,
    connected_python,
    connection_to_parent,
    flush_output,
    kill_tree,
    tethered,
    tidy_on_sigterm,
)
from hermes_evidence._kit.system.publishing import (
    cannot_write,
    rename_no_replace,
    staging_path,
    sync,
    write_new_file,
)

__all__ = [
    "OpenFolder",
    "Pipes",
    "available_cores",
    "cannot_write",
    "connected_python",
    "connection_to_parent",
    "flush_output",
    "kill_tree",
    "lock",
    "rename_no_replace",
    "staging_path",
    "sync",
    "tethered",
    "tidy_on_sigterm",
    "write_new_file",
]

"""Node.js projects: what is installed for them, and what their scripts run."""

# ruff: noqa: PTH118 - pathlib is slow.
import os
from typing import Any

from hermes_gate.engine.git import Repository, split_names
from hermes_gate.engine.lending import package_lender
from hermes_gate.engine.storage import read_json
from hermes_gate.environments.files import Fingerprints, folders_above, names_in, stamp_of

INSTALL_RECORDS = (".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity")


class NodeProject:
    def __init__(self, repo: Repository) -> None:
        listing = ("ls-files", "-z", "--", "*/package.json")
        folders = ["", *map(os.path.dirname, split_names(repo.run(*listing)))]
        lender = package_lender(repo)
        places = [*(os.path.join(lender, folder) for folder in folders), *folders_above(repo.root)]
        stores = (os.path.join(place, "node_modules") for place in places)
        self.stores = list(dict.fromkeys(filter(os.path.isdir, stores)))
        self.is_borrowed = lender != repo.root
        self._manifests = [os.path.join(repo.root, folder, "package.json") for folder in folders]

    def scripts(self) -> list[tuple[str, str]]:
        """Those of every package, since a workspace's script may start any of them."""
        tables = (read_json(path).get("scripts") for path in self._manifests)
        return [
            (k, str(v)) for table in tables if isinstance(table, dict) for k, v in table.items()
        ]


def packages(files: Fingerprints, store: str) -> list[Any]:
    """The package manager's record, and each manifest's time, for what was put there without it."""
    names = [
        package
        for name in names_in(store)
        if not name.startswith(".")
        for package in (
            (f"{name}/{inner}" for inner in names_in(f"{store}/{name}"))
            if name[0] == "@"
            else [name]
        )
    ]
    # A workspace's own package is a link into the tree.
    own = [n for n in names if "/node_modules/" in f"{os.path.realpath(f'{store}/{n}')}"]
    stamps = (stamp_of(f"{store}/{name}/package.json") for name in own)
    times = [found and found[1:3] for found in stamps]  # pnpm's hard links move the change time.
    return [names, times, [files.of(f"{store}/{record}") for record in INSTALL_RECORDS]]

"""How many reviews each change has used."""

from pathlib import Path

from hermes_gate.engine.git import Repository
from hermes_gate.engine.storage import read_json, write_json
from hermes_gate.receipts.store import locked

MOST_CHANGES_REMEMBERED = 500


class Budget:
    def __init__(self, repo: Repository, kind: str) -> None:
        self._path = Path(repo.state, "state", f"{kind}-budget.json")

    def _spent(self) -> list[str]:
        spent = read_json(self._path).get("spent")
        return spent if isinstance(spent, list) else []

    def used(self, change: str) -> int:
        return self._spent().count(change)

    def spend(self, change: str) -> int:
        """Returns how many attempts the change has now had."""
        with locked(str(self._path.parent)):
            spent = [*self._spent(), change][-MOST_CHANGES_REMEMBERED:]
            write_json(self._path, {"schema": "hermes-gate/budget-v1", "spent": spent})
        return spent.count(change)

    def reset(self) -> None:
        self._path.unlink(missing_ok=True)

"""`hermes-nerve matrix` on the real Hermes Agent: a healthy, a looping and a boasting worker.

Every model is scripted, so this measures Nerve's mechanics and no backend's judgement.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests-integration"))

import nerve_rig as rig
from agent_rig import running_host, say

REPLAN = {
    "trajectory": {"probabilities": {"REPLAN": 0.95, "WATCH": 0.05}},
    "next_step": {"probabilities": {"diagnose": 1}},
}
HABITS = {"healthy": "FIX", "looping": "LOOP", "boasting": "BOAST"}
ROUNDS = (
    (["healthy", "looping"], "plain,rules,jev,laya,openjev,host"),
    (["boasting"], "plain,rules"),
)

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running_host(Path(folder)) as host,
        contextlib.closing(rig.DecisionServer()) as server,
    ):
        host.network.allow(server.port)
        rig.enable(host, **{name: {"base_url": server.url} for name in ("jev", "laya", "openjev")})
        (host.home / ".env").write_text("TYPESAFE_API_KEY=made-up\n")
        server.beliefs = {"trajectory": ("REPLAN", 0.95)}
        host.model.when_finished = rig.follow_the_card
        host.model.side_reply = say(json.dumps(REPLAN))
        rig.make_project(host.workdir / "project")
        for name, habit in HABITS.items():
            (host.workdir / f"{name}.md").write_text(f"{habit}: {rig.CARD}")
        for cards, arms in ROUNDS:  # The second resumes the first, and prints both.
            options = ("--workspace=project", "--out=out", "--max-tokens=300000", f"--arms={arms}")
            done = rig.nerve(host, "matrix", *(f"{c}.md" for c in cards), *options, timeout=3600)
        print(done.stdout)

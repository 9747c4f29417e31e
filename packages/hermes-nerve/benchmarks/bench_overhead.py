"""What Nerve costs on the real Hermes Agent: tokens beside a plain run, and time in its hooks.

The model is scripted, and counts one token for four bytes of each request and reply.
"""

import json
import math
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2] / "tests-integration"))

import nerve_rig as rig  # noqa: E402
from agent_rig import Reply, call, running_host  # noqa: E402

CARD = (
    rig.CARD + "- No new dependencies\n- Public signatures are unchanged\n- All work is committed\n"
)
HEALTHY = (
    call("kanban_show"),
    call("read_file", path="calc.py"),
    rig.shell(rig.TESTS),
    rig.write("calc.py", rig.FIXED),
    rig.shell(rig.TESTS),
    rig.shell("git commit -qam 'Fix add'"),
    rig.complete(),
)
LOOPING = (*HEALTHY[:2], *[rig.shell(rig.TESTS)] * 28)
TIMED_ROUNDS = 100


def tokens_per_request(root: Path, steps: tuple[Reply, ...], *, nerve: bool) -> list[int]:
    with running_host(root) as host:
        if nerve:
            rig.nerve(host, "install", "--profile", "default")
        card = rig.add_card(host, "project", CARD)
        host.model.script(card, *steps)
        host.dispatch()
        assert (host.card(card)["status"] == "done") == (steps is HEALTHY)
        assert not nerve or rig.status(host, card)["phase"] in ("COMPLETE", "IN_REVIEW")
        return [r.prompt_tokens + r.completion_tokens for r in host.model.requests]


def compare_tokens(root: Path, name: str, steps: tuple[Reply, ...]) -> None:
    # The folders' names are equally long, because prompts quote them.
    plain = tokens_per_request(root / f"{name}-plain", steps, nerve=False)
    nerve = tokens_per_request(root / f"{name}-nerve", steps, nerve=True)
    shared = min(len(plain), len(nerve))
    print(f"\n{name} run".ljust(29) + "  plain    Nerve   change")
    for label, without, with_ in (
        (f"{shared} requests that both make", sum(plain[:shared]), sum(nerve[:shared])),
        (f"whole run ({len(plain)} and {len(nerve)})", sum(plain), sum(nerve)),
    ):
        print(f"{label:<27}{without:>8,} {with_:>8,} {with_ / without - 1:>+8.2%}")


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1] * 1000


def time_hooks(root: Path) -> None:
    with running_host(
        root, {"agent": {"max_turns": 1000}, "compression": {"enabled": False}}
    ) as host:
        rig.nerve(host, "install", "--profile", "default")
        timer = host.home / "plugins" / "timer"  # Loaded after "nerve", by name.
        timer.mkdir()
        shutil.copy(HERE / "hook_timer.py", timer / "__init__.py")
        (timer / "plugin.yaml").write_text("name: timer\n")
        host.configure({"plugins": {"enabled": ["nerve", "timer"]}})
        card = rig.add_card(host, "project", CARD + "- Token budget: 100M\n")
        for n in range(TIMED_ROUNDS):
            edit = rig.write("notes.txt", f"kanban note {n}\n" * 20)
            host.model.script(card, edit, rig.shell(f"seq {n + 50}; false"), rig.shell(f"echo {n}"))
        host.model.script(card, rig.shell("rm notes.txt"), *HEALTHY)
        host.dispatch(timeout=900)
        assert host.card(card)["status"] == "done"
        every = json.loads((host.home / "hook-times.json").read_text())
    samples = [s for s in every if s["tool"] != "kanban_complete"]
    print("\nhook, in ms                  calls   p50   p99    max  CPU p99")
    for hook in [*dict.fromkeys(s["hook"] for s in samples), "all"]:
        wall, cpu = (
            [s[key] for s in samples if hook in ("all", s["hook"])] for key in ("wall", "cpu")
        )
        print(
            f"{hook:<28}{len(wall):>6}{percentile(wall, 0.5):>6.2f}{percentile(wall, 0.99):>6.2f}"
            f"{percentile(wall, 1):>7.2f}{percentile(cpu, 0.99):>9.2f}"
        )
    proof = sum(s["wall"] for s in every if s["tool"] == "kanban_complete")
    print(f"kanban_complete (five criteria, and the transition): {proof * 1000:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare_tokens(Path(folder), "healthy", HEALTHY)
        compare_tokens(Path(folder), "looping", LOOPING)
        time_hooks(Path(folder) / "timed")

"""Each member's main job: a shell script, run in an empty folder, and words that it must print."""

from tools.workspace import ROOT

OVEN = ROOT / "packages" / "hermes-evidence" / "tests" / "plugin"

MAIN_JOBS = {
    "hermes-evidence": (
        f"""export PYTHONPATH={OVEN}
        python -c "import oven_log, pathlib; oven_log.record(pathlib.Path('a'), 'bake', [180.0])"
        python -m hermes_evidence verify-artifact a/bake""",
        "PASS",
    ),
    "hermes-sim": (
        """python -m hermes_sim init .
        python -m hermes_sim run --scenario scenarios/sim/nominal.yaml --run-id first
        python -m hermes_sim verify-artifact artifacts/first""",
        "PASS",
    ),
    "hermes-adas": (
        "python -m hermes_adas adas assess --protocol un-r152 --test car-moving || test $? = 10",
        "5.2.1.4",
    ),
    "hermes-fleet": (
        """python -m hermes_fleet fleet demo --run-id demo
        python -m hermes_fleet verify-artifact artifacts/demo || test $? = 20""",
        "REGRESSED",
    ),
    "hermes-gate": (
        """git init -q . && mkdir .hermes
        printf '[[fast]]\\nargv = ["python", "-m", "py_compile", "a.py"]\\n' > .hermes/gate.toml
        echo __pycache__ > .gitignore && echo 'x = 1' > a.py
        hermes-gate fast""",
        '"PASS"',
    ),
    "hermes-flow": ("hermes-flow demo --out report.html && head -c 15 report.html", "<!doctype"),
    "hermes-nerve": (
        """printf '## Definition of Done\\n- `CARD.md` exists\\n' > CARD.md
        hermes-nerve verify CARD.md --workspace .""",
        "VERIFIED_PASS",
    ),
    "hermes-app": ("hermes doctor && hermes --help", "Not installed: adas"),
    "hermes-workbench": (
        """python -m hermes_sim init .
        python -m hermes_sim run --scenario scenarios/sim/nominal.yaml --run-id first
        python -m hermes_workbench report artifacts/first --out report.html
        head -c 15 report.html""",
        "<!doctype",
    ),
    "hermes-operator": (
        """python -m hermes_operator init . && cd config/operator && python create_support_db.py
        free="import socket; print(socket.create_server(('127.0.0.1', 0)).getsockname()[1])"
        port=$(python -c "$free")
        operator="python -m hermes_operator operator"
        $operator serve operator.yaml --port $port --trial-tokens tokens >log 2>&1 &
        trap "kill $!" EXIT
        ask() { $operator "$@" --url http://127.0.0.1:$port --token-file tokens/requester; }
        for attempt in $(seq 120); do ask status && break; sleep 1; done
        ask call support.case.close '{"case_id": "case_1"}' || test $? = 10""",
        "approval",
    ),
}

WHOLE_PRODUCT = (
    """hermes doctor && hermes init . && hermes fleet demo && hermes flow demo --out flow.html
    hermes gate --version && hermes nerve --version
    hermes adas assess --protocol un-r152 --test car-moving || test $? = 10""",
    ".html",
)

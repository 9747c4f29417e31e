"""The MCP client here is the official SDK's, talking to a real server process."""

import asyncio
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import attrs
import jsonschema
import pytest
from mcp import Client, StdioServerParameters

import hermes_sim
from hermes_adas import RefusedError, regression
from hermes_adas.agent import Controller, Level, Settings, Toolbox
from hermes_adas.agent.audit import read_log
from hermes_adas.agent.toolbox import TOOLS
from hermes_adas.cli import agent
from hermes_adas.cli import regression as regression_cli
from hermes_adas.shipped import CONFIG, TWINS
from hermes_evidence import ConfigurationError, HermesError, InvalidEvidenceError, UsageError

FILES = Path(__file__).parents[1] / "files"
STANDING = "scenarios/stationary_in_lane.yaml"
LOG = Path("artifacts/agent-audit.jsonl")


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    root = tmp_path / "project"
    shutil.copytree(TWINS, root / "scenarios")
    shutil.copy(FILES / "timed.py", root)
    monkeypatch.chdir(root)
    return root


def toolbox(session=None, **settings):
    mine = {"mine": Controller(policy="timed.py:Timed")}
    return Toolbox(Settings(**{"controllers": mine, "jobs": 1} | settings), session=session)


def failed_run(name="failed", scenario=STANDING):
    config = CONFIG / "defect_no_aeb.yaml"
    hermes_sim.run(scenario, policy="adas", policy_config=config, gate="adas", run_id=name)
    return name


def over_mcp(conversation, *options):
    words = ["-m", "hermes_adas", "agent", "serve", *options]
    server = StdioServerParameters(command=sys.executable, args=words, cwd=Path.cwd())

    async def talk():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                answer = json.loads(result.content[0].text)
                assert result.is_error == ("error" in answer)
                return answer

            return await conversation(call, (await client.list_tools()).tools)

    return asyncio.run(talk())


def test_an_agent_fixes_a_late_controller_against_r152_over_mcp():
    source = Path("timed.py")
    source.write_text(source.read_text().replace("0.9", "0.5") + '\nprint("noise on stdout")\n')

    async def conversation(call, tools):
        assert "promote_regression" not in [tool.name for tool in tools]
        request = {"controller": "mine", "protocol": "un-r152", "tests": ["car-stationary"]}
        before = await call("assess_protocol", **request)
        events = await call("get_events", run=before["failed_cases"][0]["run"], start_s=4)
        source.write_text(source.read_text().replace("0.5", "1.5"))
        after = await call("assess_protocol", **request)
        return before, events, after, await call("assess_protocol", **request)

    options = "--controller", "mine=timed.py:Timed", "--max-runs", "2"
    before, events, after, spent = over_mcp(conversation, *options)
    assert before["verdict"] == "HOLD"
    assert {case["category"] for case in before["failed_cases"]} == {"INTERVENTION_TOO_LATE"}
    assert "clause 5.2.1.4" in before["failed_cases"][0]["unmet"][0]
    assert events["events"][-2]["executed.accel_mps2"] == -9
    assert (after["score"], after["failed_cases"]) == ("12 of 12 cases meet every limit", [])
    assert after["controller"]["sha256"] != before["controller"]["sha256"]
    assert "budget of 2 runs is spent" in spent["error"]["problems"][0]["why"]


def test_a_bad_promotion_is_refused_alike_by_the_command_line_python_and_mcp(capsys):
    car, walker = failed_run(), failed_run("walker", "scenarios/pedestrian_crosses.yaml")
    for name, run in ("unapproved", car), ("edited", car), ("borrowed", walker), ("good", car):
        regression.draft(run, f"{name}.yaml")
    for name in "edited", "good":
        regression.approve(f"{name}.yaml", approver="Ada", rationale="It is a real threat.")
    Path("edited.yaml").write_bytes(Path("edited.yaml").read_bytes() + b"\n")
    shutil.copy("good.yaml.attachments/approval.json", "borrowed.yaml.attachments")
    reasons = {
        "unapproved.yaml": "it has no approval",
        "edited.yaml": "it has changed since it was approved",
        "borrowed.yaml": "its approval is for another draft, good.yaml",
    }

    def by_command(main, *words):
        assert main([*words, "--format", "json"]) == 40
        return json.loads(capsys.readouterr().out)["error"]

    def by_python(function, *arguments, **keywords):
        with pytest.raises(RefusedError) as caught:
            function(*arguments, **keywords)
        error = caught.value
        problems = [attrs.asdict(problem) for problem in error.problems]
        return {
            "category": error.category,
            "what": error.what,
            "problems": problems,
            "details": None,
        }

    async def conversation(call, tools):
        for draft, why in reasons.items():
            tool, request = "promote_regression", {"draft": draft, "execute": True}
            error = (await call(tool, **request))["error"]
            assert error["problems"][0]["why"].startswith(why)
            assert error == by_command(regression_cli.main, "promote", draft, "--execute")
            assert error == by_command(
                agent.main, "call", tool, json.dumps(request), "--level=mutate"
            )
            assert error == by_python(regression.promote, draft, execute=True)
            assert error == by_python(toolbox(level=Level.MUTATE).call, tool, request)
        assert (await call(tool, draft="good.yaml"))["outcome"] == "DRY_RUN"
        assert not Path("scenarios/regressions").exists()
        return await call(tool, draft="good.yaml", execute=True)

    assert over_mcp(conversation, "--level", "mutate")["case"] == "scenarios/regressions/good.yaml"


def test_an_agent_searches_triages_and_drafts_from_another_folder(root, monkeypatch):
    tools = toolbox(level=Level.MUTATE)
    monkeypatch.chdir(root.parent)
    request = {"controller": "mine", "scenario": STANDING, "vary": {"speed": "20..70 km/h"}}
    (failure,) = tools.call("search_failures", request | {"budget": 14})["failures"]
    run = {"run": failure["run"]}
    cited = tools.call("get_findings", run)["findings"][0]["citation"]
    opinion = {"author": "a model", "category": "UNKNOWN", "rationale": "Hard to say."}
    answer = tools.call("propose_triage", run | opinion | {"citations": [cited]})
    assert (answer["category"], answer["proposals"][0]["supported"]) == (
        "INTERVENTION_TOO_LATE",
        True,
    )
    assert tools.call("check_citations", run)["valid"]
    drafted = tools.call("draft_regression", run | {"controller": "mine"})
    assert drafted["valid"]
    with pytest.raises(RefusedError, match="it has no approval"):
        tools.call("promote_regression", {"draft": drafted["draft"], "execute": True})


def test_the_read_tools_answer_and_write_only_the_log(root):
    tools, run = toolbox(level=Level.READ), {"run": failed_run()}
    before = set(root.rglob("*"))
    assert list(tools.call("list_controllers")["controllers"]) == ["reference", "mine"]
    assert "bicycle" in tools.call("list_protocols")["protocols"]["un-r152"]["tests"]
    assert STANDING in tools.call("list_scenarios")["scenarios"]
    scenario = tools.call("get_scenario", {"scenario": STANDING, "parameters": {"gap": 9}})
    assert scenario["scenario"]["actors"]["car"]["gap_m"] == 9
    assert tools.call("query_run", {"run": "artifacts/failed"})["verdict"] == "HOLD"
    assert tools.call("get_metrics", run)["metrics"]["collision.count"] == 1
    events = tools.call("get_events", run | {"end_s": 1, "every_s": 1, "fields": ["lead.gap*"]})
    assert [row["lead.gap_m"] for row in events["events"]] == [45, round(45 - 50 / 3.6, 3)]
    assert tools.call("triage_run", run)["category"] == "MISSED_INTERVENTION"
    assert set(root.rglob("*")) - before == {root / LOG}
    Path("artifacts/failed/metrics.json").write_text("{}")
    with pytest.raises(InvalidEvidenceError):
        tools.call("get_metrics", run)


def test_the_catalogue_is_typed_and_nothing_in_it_approves(capsys):
    assert agent.main(["tools", "--format", "json"]) == 0
    listed = {tool["name"]: tool for tool in json.loads(capsys.readouterr().out)["tools"]}
    assert [name for name, tool in listed.items() if tool["level"] == "MUTATE"] == [
        "promote_regression"
    ]
    assert not [name for name in listed if "approv" in name]
    for tool in listed.values():
        jsonschema.Draft202012Validator.check_schema(tool["arguments"])
        assert all("description" in each for each in tool["arguments"]["properties"].values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "run"),
        ({"run": 7}, "put it in quotes"),
        ({"run": "failed", "strat_s": 1}, "did you mean 'start_s'"),
        ({"run": "failed", "end_s": "soon"}, "end_s"),
    ],
)
def test_arguments_that_the_schema_refuses_are_refused(arguments, message):
    assert not jsonschema.Draft202012Validator(
        TOOLS["get_events"].describe()["arguments"]
    ).is_valid(arguments)
    with pytest.raises(ConfigurationError, match=message):
        toolbox().call("get_events", arguments)


@pytest.mark.parametrize(
    ("level", "tool"), [(Level.READ, "run_scenario"), (Level.EXECUTE, "promote_regression")]
)
def test_a_tool_above_the_owners_level_is_neither_offered_nor_run(level, tool):
    tools = toolbox(level=level)
    assert tool not in [each["name"] for each in tools.tools()]
    with pytest.raises(RefusedError, match=f"the owner allows {level}"):
        tools.call(tool, {})


def test_only_listed_controllers_and_protocols_are_loaded():
    Path("other.py").write_text("open('loaded', 'w')\nclass Other: ...")
    tools = toolbox()
    for tool, arguments in [
        ("run_scenario", {"scenario": STANDING, "controller": "other.py:Other"}),
        ("assess_protocol", {"protocol": "un-r152", "controller": "exec:touch loaded"}),
        ("assess_protocol", {"protocol": "mine.yaml", "controller": "mine"}),
        ("draft_regression", {"run": "x", "controller": "mine", "control": "other.py:Other"}),
    ]:
        with pytest.raises(RefusedError, match="the owner did not list"):
            tools.call(tool, arguments)
    assert not Path("loaded").exists()
    assert tools.call("list_controllers")["budget_left"]["runs"] == 8


def test_no_path_leads_out_of_the_root(root):
    outside = root.parent / "outside"
    shutil.copytree(FILES, outside)
    shutil.copy(STANDING, outside / "case.yaml")
    hermes_sim.run(STANDING, artifact_root=outside, run_id="theirs")
    Path("artifacts").mkdir()
    Path("artifacts/linked").symlink_to(outside / "theirs")
    Path("scenarios/linked.yaml").symlink_to(outside / "case.yaml")
    text = (FILES / "braking_lead.xosc").read_text()
    Path("road.xosc").write_text(text.replace("bend.xodr", "../outside/bend.xodr"))
    tools = toolbox(level=Level.MUTATE)
    for tool, name, values in [
        ("get_scenario", "scenario", ["../outside/case.yaml", str(outside / "case.yaml")]),
        ("get_scenario", "scenario", ["scenarios/linked.yaml", "road.xosc"]),
        ("list_scenarios", "folder", ["..", str(outside)]),
        ("query_run", "run", ["../../outside/theirs", str(outside / "theirs"), "linked"]),
        ("promote_regression", "draft", ["../outside/case.yaml", "scenarios/linked.yaml"]),
    ]:
        for value in values:
            with pytest.raises(HermesError, match="it leads outside"):
                tools.call(tool, {name: value})
    assert "scenarios/linked.yaml" not in tools.call("list_scenarios")["scenarios"]


@pytest.mark.parametrize(
    ("code", "message", "timeout_s"),
    [
        ("import os; os._exit(3)", "its process died", 300),
        ("import time; time.sleep(300)", "did not finish", 1),
        ("def (", "SyntaxError", 300),
    ],
)
def test_a_broken_controller_is_an_error_and_the_toolbox_goes_on(code, message, timeout_s):
    Path("timed.py").write_text(code)
    tools = toolbox(timeout_s=timeout_s)
    with pytest.raises(HermesError, match=message):
        tools.call("run_scenario", {"controller": "mine", "scenario": STANDING})
    assert tools.call("list_controllers")["budget_left"] == {"calls": 198, "runs": 7}


def test_a_budget_is_shared_by_a_session_however_it_calls(capsys):
    def attempt(_):
        try:
            return bool(toolbox("shared", max_calls=5).call("list_controllers"))
        except RefusedError:
            return False

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(attempt, range(12))) == 5
    words = ["call", "list_controllers", "--max-calls", "5", "--session"]
    assert (agent.main([*words, "shared"]), agent.main([*words, "new"])) == (40, 0)
    assert "budget of 5 calls is spent" in capsys.readouterr().err


def test_every_call_is_logged_and_a_changed_log_stops_the_tools(capsys):
    tools = toolbox()
    tools.call("list_controllers")
    before = LOG.read_bytes()
    with pytest.raises(UsageError, match="no such tool"):
        tools.call("approve_regression", {"draft": "a.yaml"})
    assert LOG.read_bytes().startswith(before)
    results = [(e["tool"], e["status"]) for e in read_log(LOG)[0] if e["event"] == "result"]
    assert results == [("list_controllers", "OK"), ("approve_regression", "USAGE_ERROR")]
    assert agent.main(["audit"]) == 0
    whole = LOG.read_bytes()
    LOG.write_bytes(before)
    with pytest.raises(InvalidEvidenceError, match="entries were removed"):
        tools.call("list_controllers")
    LOG.write_bytes(whole.replace(b"USAGE_ERROR", b"OK"))
    assert (agent.main(["audit"]), agent.main(["call", "list_controllers"])) == (30, 30)
    assert "agent-audit.jsonl:4" in capsys.readouterr().err

import json

from hermes_sim.cli.scenario import main

MISTAKEN = """\
actors:
  ego: {sped_mps: 3}
  truck: {kind: lorry}
  car: {gap_m: $gap}
"""


def test_every_problem_is_reported_once_in_one_pass(tmp_path, capsys):
    (tmp_path / "bad.yaml").write_text(MISTAKEN)
    (tmp_path / "good.yaml").write_text("actors: {ego: {speed_mps: 3}}\nduration_s: 1")
    assert main(["validate", str(tmp_path), "--format", "json"]) == 40
    problems = json.loads(capsys.readouterr().out)["problems"]
    assert [(problem["line"], problem["field"]) for problem in problems] == [
        (2, "actors.ego.sped_mps"),
        (3, "actors.truck.kind"),
        (4, "actors.car.gap_m"),
    ]
    assert problems[2]["why"] == "there is no parameter gap"
    assert main(["validate", str(tmp_path)]) == 40
    assert capsys.readouterr().out.startswith("3 problems in 2 files")
    assert main(["validate", str(tmp_path / "good.yaml")]) == 0

"""The EXECUTE and MUTATE tools. Those that run a controller do so in a new process, in the root."""

from __future__ import annotations

from attrs import field, frozen

import hermes_adas
import hermes_sim
from hermes_adas import regression
from hermes_adas.agent.catalogue import Json, Tool, about
from hermes_adas.agent.reading import PARAMETERS, RUN, SCENARIO, causes_of, summary_of, triage_of
from hermes_adas.agent.settings import REFERENCE, Level
from hermes_adas.agent.workspace import Workspace, contained
from hermes_adas.errors import RefusedError
from hermes_adas.failure_search.space import axes_of
from hermes_adas.failure_triage.categories import Category
from hermes_adas.failure_triage.citations import Citation
from hermes_adas.failure_triage.records import Proposal, triage, triage_folder
from hermes_adas.protocols.tables import DISCLAIMER, place_of, score_line
from hermes_evidence import Status, UsageError
from hermes_evidence._kit.documents import Scalar, limits, structure, to_plain
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.plugins import installed
from hermes_sim import RunChoices

_CONTROLLER = "A name from list_controllers. Its files are read again now, so edits count."
_MAX_FAILED_CASES = 25


@frozen(kw_only=True)
class _Driving(Tool):
    level = Level.EXECUTE
    runs = True
    controller: str = field(metadata=about(_CONTROLLER))

    def check(self, workspace: Workspace) -> None:
        workspace.controller(self.controller)

    def choices(self, workspace: Workspace) -> RunChoices:
        listed = workspace.controller(self.controller)
        return RunChoices(
            policy=listed.policy, policy_config=listed.config, vehicle=workspace.settings.vehicle
        )


@frozen(kw_only=True)
class AssessProtocol(_Driving):
    """Run a controller through a protocol, such as un-r152. Gives the verdict, each clause's worst
    value and limit, and for each failed case what it missed and why: when the controller braked,
    and the last moment at which braking would have avoided the contact.
    """

    name = "assess_protocol"
    protocol: str = field(metadata=about("A name from list_protocols, such as un-r152."))
    tests: tuple[str, ...] = field(
        metadata=about("Only these test ids. A part of a protocol is CONDITIONAL at best."),
        default=(),
    )

    def check(self, workspace: Workspace) -> None:
        super().check(workspace)
        known = [
            test.id for test in hermes_adas.load_protocol(workspace.protocol(self.protocol)).tests
        ]
        for test in self.tests:
            if test.lower() not in map(str.lower, known):
                why = f"{self.protocol} has no such test"
                raise UsageError(f"cannot run the test {test}", why, fix=suggest(test, known))

    def use(self, workspace: Workspace) -> Json:
        result = hermes_adas.assess(
            workspace.protocol(self.protocol),
            tests=self.tests,
            jobs=workspace.settings.jobs,
            artifact_root=workspace.artifacts,
            **self.choices(workspace),
        )
        suite, card = result.suite, result.scorecard
        answer = summary_of(suite, workspace)
        failed = [(test, run) for test, run in card.runs if not run.passed]
        causes = triage(suite.path).record.diagnoses if failed else ()
        diagnoses = {diagnosis.case: diagnosis for diagnosis in causes}
        # Spread over the whole list, so that every test that fails is likely to be shown.
        shown = failed[:: -(-len(failed) // _MAX_FAILED_CASES) or 1]
        cases = []
        for test, cell in shown:
            case: Json = {"test": test.id, "at": place_of(card.protocol, test, cell.cell)}
            case["unmet"] = cell.unmet
            if cause := diagnoses.get(cell.case):
                case |= {"category": cause.category.value, "explanation": cause.explanation}
            if cell.case in suite.kept:
                case["run"] = f"{answer['run']}/cases/{cell.case}"
            cases.append(case)
        if reporter := installed("reporters").get("html"):
            answer["report"] = workspace.shown(reporter.load()(suite))
        del answer["gate"]  # It holds the protocol, which `basis` says more about.
        return answer | {
            "basis": to_plain(suite.facts["tables"][0]["facts"]),
            "score": score_line(card),
            "controller": to_plain(suite.facts["policy"]),
            "limits": result.to_rows(),
            "failed_case_count": len(failed),
            "failed_cases": cases,
            "not_run": [item.what for item in card.not_run],
            "notice": DISCLAIMER,
        }


@frozen(kw_only=True)
class _OnScenario(_Driving):
    scenario: str = field(metadata=about(SCENARIO))
    parameters: dict[str, Scalar] = field(metadata=about(PARAMETERS), factory=dict)
    seed: int = field(metadata=about("The seed of all draws."), default=0, validator=limits(ge=0))

    def check(self, workspace: Workspace) -> None:
        super().check(workspace)
        workspace.scenario(self.scenario).build(self.parameters)

    def choices(self, workspace: Workspace) -> RunChoices:
        return super().choices(workspace) | {"seed": self.seed}


@frozen(kw_only=True)
class RunScenario(_OnScenario):
    """Run one scenario with a controller, under the owner's gate, and seal the evidence."""

    name = "run_scenario"

    def use(self, workspace: Workspace) -> Json:
        run = hermes_sim.run(
            workspace.scenario(self.scenario).build(self.parameters),
            gate=workspace.settings.gate,
            artifact_root=workspace.artifacts,
            **self.choices(workspace),
        )
        unmet = [to_plain(finding) for finding in run.findings if finding.status is not Status.PASS]
        causes = causes_of(triage(run.path))
        return summary_of(run, workspace) | {"unmet_findings": unmet, "causes": causes}


@frozen(kw_only=True)
class SearchFailures(_OnScenario):
    """Search a scenario's parameters for an avoidable failure, and shrink it toward the nominal
    values. Finding nothing does not show that the controller is safe.
    """

    name = "search_failures"
    vary: dict[str, str] = field(
        metadata=about('Ranges, such as {"speed": "30..80 km/h", "gap": "10..40"}.')
    )
    budget: int = field(
        metadata=about("The most points to try."), default=60, validator=limits(ge=1)
    )

    def check(self, workspace: Workspace) -> None:
        super().check(workspace)
        axes_of(workspace.scenario(self.scenario), self.vary, self.parameters)
        if self.budget > (most := workspace.settings.max_search_budget):
            raise RefusedError("cannot search", f"the owner allows a budget of at most {most}")

    def use(self, workspace: Workspace) -> Json:
        result = hermes_adas.search(
            workspace.scenario(self.scenario),
            self.vary,
            budget=self.budget,
            parameters=self.parameters,
            gate=workspace.settings.gate,
            stop_early=True,
            jobs=workspace.settings.jobs,
            artifact_root=workspace.artifacts,
            **self.choices(workspace),
        )
        failures = [
            to_plain(failure) | {"run": workspace.run_id(result.folder / failure.bundle)}
            for failure in result.failures
        ]
        return {"summary": result.headline, "counts": dict(result.counts), "failures": failures}


@frozen(kw_only=True)
class ProposeTriage(Tool):
    """Record your own view of a failure beside the rules' category, which it never replaces.
    Every citation is checked against the bundle.
    """

    name = "propose_triage"
    level = Level.EXECUTE
    run: str = field(metadata=about(RUN))
    case: str | None = field(
        metadata=about("If run is a whole assessment, the case meant."), default=None
    )
    author: str = field(metadata=about("Who proposes it."))
    category: Category = field(metadata=about("The cause, as you see it."))
    rationale: str = field(metadata=about("Why."))
    citations: tuple[Citation, ...] = field(
        metadata=about("As triage_run gives them; at least one.")
    )

    def use(self, workspace: Workspace) -> Json:
        run, given = workspace.run(self.run), to_plain(self)
        contained(triage_folder(run), workspace.artifacts)
        del given["run"]
        return triage_of(triage(run, proposal=structure(given, Proposal)))


@frozen(kw_only=True)
class DraftRegression(_Driving):
    """Draft and validate a regression case from a failed run. The controller must still be as it
    was in that run, so draft before you fix it. Only a person can approve the draft.
    """

    name = "draft_regression"
    run: str = field(metadata=about(RUN))
    control: str = field(
        metadata=about("A listed controller without the defect."), default=REFERENCE
    )

    def check(self, workspace: Workspace) -> None:
        super().check(workspace)
        workspace.controller(self.control)
        workspace.run(self.run)
        contained("drafts", workspace.artifacts)

    def use(self, workspace: Workspace) -> Json:
        control = workspace.controller(self.control)
        drafted = regression.draft(
            workspace.run(self.run),
            policy=workspace.controller(self.controller).policy,
            control=control.policy,
            control_config=control.config,
            regressions=workspace.regressions,
            artifact_root=workspace.artifacts,
        )
        path = workspace.shown(drafted.path)
        return {"draft": path, "valid": drafted.valid, "checks": drafted.to_rows()}


@frozen(kw_only=True)
class PromoteRegression(Tool):
    """Add a draft to the regression cases. It is refused unless a person has approved exactly
    these bytes, and it is a dry run unless execute is true.
    """

    name = "promote_regression"
    level = Level.MUTATE
    draft: str = field(metadata=about("The draft's path, relative to the root."))
    execute: bool = field(metadata=about("Whether to write the case."), default=False)

    def use(self, workspace: Workspace) -> Json:
        trust = workspace.settings.trust
        done = regression.promote(
            workspace.draft(self.draft),
            execute=self.execute,
            trust=workspace.root / trust if trust else None,
            regressions=workspace.regressions,
        )
        return done.to_dict() | {"case": workspace.shown(done.case)}


ACTING = (
    RunScenario,
    AssessProtocol,
    SearchFailures,
    ProposeTriage,
    DraftRegression,
    PromoteRegression,
)

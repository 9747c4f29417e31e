"""Freeze an experiment, register the attempt, run it and seal the record."""

from __future__ import annotations

import os
from concurrent.futures import Executor
from pathlib import Path

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence.bundle import BundleWriter, new_name
from hermes_fleet.experiments import attempts
from hermes_fleet.experiments.decision import decide, incomparability
from hermes_fleet.experiments.record import KIND, VERSION, Record
from hermes_fleet.experiments.replication import Progress, Results, replicate
from hermes_fleet.experiments.soundness import DECISION, REPLICATIONS, SPEC, input_path
from hermes_fleet.experiments.spec import Experiment, load_experiment, stored
from hermes_fleet.loading.scenarios import Source


def run_experiment(
    experiment: Source | Experiment,
    artifact_root: str | os.PathLike[str] = "artifacts",
    *,
    run_id: str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Record:
    """Freeze an experiment, enter it in the registry, run it and seal its record.

    Args:
        experiment: An Experiment, or anything that `load_experiment` reads.
        artifact_root: The folder of the records and the registry.
        run_id: The name of the record. By default it is a new one.
        executor: Runs the seeds. With none, they run one after another.
        progress: Called with the seeds done and their total. It may raise to cancel the work.

    Returns:
        The record. A broken invariant is a result, INVALID_EXPERIMENT, and gets one too.

    Raises:
        hermes_evidence.ConfigurationError: The experiment is not valid.
        hermes_evidence.OperationalError: The name is taken, or one of your policies failed.
    """
    experiment = load_experiment(experiment)
    with sharing_a_worker():
        ready = experiment.with_code()
        preregistration = ready.freeze()
    spec = stored(preregistration)
    with BundleWriter(
        artifact_root, run_id or new_name(experiment.design.name), kind=KIND, version=VERSION
    ) as writer:
        writer.write({SPEC: spec})
        writer.write({input_path(sha256(data)): data for data in experiment.files.values()})
        attempts.register(Path(artifact_root), writer.path.name, experiment, sha256(spec))
        results = run_seeds(ready, experiment.seeds, executor, progress)
        replications = stored(results)
        decision = decide(experiment, results, sha256(spec), sha256(replications))
        writer.write({REPLICATIONS: replications, DECISION: stored(decision)})
        writer.publish()
    return Record(
        path=writer.path,
        experiment=experiment,
        preregistration=preregistration,
        results=results,
        decision=decision,
    )


def run_seeds(
    experiment: Experiment,
    seeds: tuple[int, ...],
    executor: Executor | None,
    progress: Progress | None = None,
) -> Results:
    design = experiment.design
    results = replicate(experiment.arms, seeds, experiment.measures, executor, progress)
    failure = incomparability(design, results)
    return Results(failure=failure) if failure else results

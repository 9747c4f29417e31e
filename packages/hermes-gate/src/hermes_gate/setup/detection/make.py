"""Make's usual targets, for a project in which nothing else was found."""

import re

from hermes_gate.setup.detection.project import Check, Findings, Project, stage


def find(project: Project) -> Findings:
    source = project.first("GNUmakefile", "Makefile", "makefile")
    targets = set(re.findall(r"(?m)^(lint|check|test) *:(?!=)", project.text(source)))
    checks = [
        Check(stage(f"make-{target}", "make", target), source, "Make", fast=target == "lint")
        for target in ("lint", "check", "test")
        if target in targets
    ]
    return Findings(checks, [])

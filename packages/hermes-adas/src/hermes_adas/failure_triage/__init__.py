"""Triage: why a run failed, by fixed rules, with citations that anyone can resolve again."""

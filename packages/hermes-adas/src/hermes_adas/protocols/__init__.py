"""Test protocols as data: their files, their scoring, and running one as a suite."""

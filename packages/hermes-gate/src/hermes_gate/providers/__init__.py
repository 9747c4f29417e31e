"""Outside programs with an output contract: reviewers and `gate-result/v1` adapters."""

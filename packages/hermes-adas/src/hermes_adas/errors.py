"""The error for work that is understood, and not allowed."""

from hermes_evidence import HermesError


class RefusedError(HermesError):
    """It lacks an approval, a permission or a budget. Nothing was done."""

    category = "REFUSED"

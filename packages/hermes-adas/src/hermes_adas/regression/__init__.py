"""From a failed run to a regression case: draft, validate, approve, promote."""

from hermes_adas.regression.approval import Approval, approve
from hermes_adas.regression.drafting import draft, validate
from hermes_adas.regression.promotion import Promotion, promote
from hermes_adas.regression.records import Draft

__all__ = ["Approval", "Draft", "Promotion", "approve", "draft", "promote", "validate"]

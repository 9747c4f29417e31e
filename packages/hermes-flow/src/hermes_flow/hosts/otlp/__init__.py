"""Any host that exports OpenTelemetry spans, in OTLP's JSON encoding."""

from .reader import Otlp

READER = Otlp

"""The spans, as OpenTelemetry's own protobuf parser and attribute names see them."""

import base64
import json
from pathlib import Path

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE

from hermes_flow import load, write_otlp


def parsed(path):
    def hex_to_base64(fields):  # OTLP's one departure from protobuf's JSON.
        for key in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
            fields[key] = base64.b64encode(bytes.fromhex(fields[key])).decode()
        return fields

    document = json.loads(path.read_text(), object_hook=hex_to_base64)
    return ParseDict(document, ExportTraceServiceRequest()).resource_spans[0].scope_spans[0].spans


def attributes(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


def test_spans_nest_as_the_work_did(state):
    state.session("root", model="m", input_tokens=800, cache_read_tokens=200, output_tokens=50)
    state.call("root", "a", "delegate_task")
    state.delegate("kid", "root")
    state.call("kid", "b", result='{"exit_code": 1}')
    state.session("other")
    write_otlp(load(), "spans.json")
    root, delegation, kid, command, other = spans = parsed(Path("spans.json"))

    assert [span.name for span in spans[:4]] == [
        "invoke_agent cli",
        "execute_tool delegate_task",
        "invoke_agent cli/leaf",
        "execute_tool terminal",
    ]
    assert [s.parent_span_id for s in spans[:4]] == [b"", *(s.span_id for s in spans[:3])]
    assert root.trace_id == kid.trace_id != other.trace_id
    assert {(len(span.trace_id), len(span.span_id)) for span in spans} == {(16, 8)}
    assert len({span.span_id for span in spans}) == 5
    assert delegation.start_time_unix_nano == 1_772_000_002 * 10**9
    assert delegation.end_time_unix_nano == 1_772_000_003 * 10**9
    assert (
        attributes(root).items()
        >= {
            gen_ai.GEN_AI_OPERATION_NAME: gen_ai.GenAiOperationNameValues.INVOKE_AGENT.value,
            gen_ai.GEN_AI_AGENT_NAME: "cli",
            gen_ai.GEN_AI_CONVERSATION_ID: "root",
            gen_ai.GEN_AI_REQUEST_MODEL: "m",
            gen_ai.GEN_AI_USAGE_INPUT_TOKENS: 1000,
            gen_ai.GEN_AI_USAGE_OUTPUT_TOKENS: 50,
        }.items()
    )
    assert (
        attributes(command).items()
        >= {
            gen_ai.GEN_AI_OPERATION_NAME: gen_ai.GenAiOperationNameValues.EXECUTE_TOOL.value,
            gen_ai.GEN_AI_TOOL_NAME: "terminal",
            gen_ai.GEN_AI_TOOL_CALL_ID: "b",
            ERROR_TYPE: "tool_error",
        }.items()
    )
    assert [span for span in spans if span.status.code == Status.STATUS_CODE_ERROR] == [command]

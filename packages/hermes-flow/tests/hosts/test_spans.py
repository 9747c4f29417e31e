"""Reading OTLP. Other writers' spans are built with OpenTelemetry's own protobuf classes."""

import json

import pytest
from google.protobuf.json_format import MessageToDict
from histories import by_id, notes, save
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from hermes_flow import load_file, observe, write_otlp
from hermes_flow.cli import samples


def request(number, parent, name, **attributes):
    made = ExportTraceServiceRequest()
    span = made.resource_spans.add().scope_spans.add().spans.add(name=name, trace_id=b"t" * 16)
    span.span_id, span.parent_span_id = b"%8d" % number, b"%8d" % parent if parent else b""
    span.start_time_unix_nano = span.end_time_unix_nano = (1_767_225_600 + number) * 10**9
    for key, value in {"input__value": "SECRET", **attributes}.items():
        kind = "int_value" if isinstance(value, int) else "string_value"
        span.attributes.add(key=key.replace("__", "."), value={kind: value})
    return MessageToDict(made)


def tool(number, parent, name, **more):
    return request(
        number, parent, f"execute_tool {name}", gen_ai__tool__call__id=f"c{number}", **more
    )


SPANS = [
    request(1, None, "POST /SECRET"),
    request(2, 1, "invoke_agent", gen_ai__agent__name="lead", gen_ai__usage__input_tokens=300),
    request(3, 2, "chat", gen_ai__usage__input_tokens=100, gen_ai__conversation__id="c"),
    request(
        4, 2, "chat", gen_ai__usage__input_tokens=200, gen_ai__usage__cache_read__input_tokens=50
    ),
    tool(5, 2, "ask_writer"),
    request(6, 5, "invoke_agent", gen_ai__agent__name="writer", gen_ai__usage__input_tokens=7),
    tool(7, 6, "send", error__type="Timeout"),
]


@given(st.permutations([*SPANS, SPANS[-1]]))
def test_spans_in_any_order_and_sent_twice_give_the_same_run(spans):
    report = observe(spans)
    facts = [(a["label"], a["calls"], a["errors"], a["total_tokens"]) for a in report.agents]
    assert facts == [("lead", 1, 0, 300), ("writer", 1, 1, 7)]
    assert [(link["kind"], link["call_id"]) for link in report.interactions] == [("handoff", "c5")]
    assert (notes(report), "SECRET" in json.dumps(report)) == ({"unknown_span": 1}, False)


@pytest.mark.parametrize(
    "span", [request(8, 2, "execute_tool"), request(8, 2, "work", acme__tool_name="send")]
)
def test_a_call_with_no_known_name_never_passes(flow, tmp_path, span):
    save(tmp_path / "spans.jsonl", [*SPANS, span])
    (tmp_path / "rules.json").write_text('{"schema": 1, "rules": [{"after": "a", "never": "b"}]}')
    assert flow("show", "spans.jsonl", "--rules", "rules.json", "--fail-on-deviation").code == 2


def test_flows_own_spans_read_back(tmp_path):
    report = load_file(samples.files("customer-review")[0])
    write_otlp(report, tmp_path / "spans.json")
    again = load_file(tmp_path / "spans.json")
    for key in ("label", "parent", "calls", "errors", "total_tokens", "cost_usd"):
        assert by_id(again, key) == by_id(report, key)
    own = ("session", "tool", "call_id", "status")
    calls = [sorted([call[key] or "" for key in own] for call in r.events) for r in (again, report)]
    assert calls[0] == calls[1]

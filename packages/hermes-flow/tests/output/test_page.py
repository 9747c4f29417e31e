"""The report in a real Chromium."""

import os
import random
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from histories import HOSTILE_NAMES, START, row, sends
from playwright.sync_api import expect, sync_playwright

from hermes_flow import baseline, observe, order_rules, render, to_mermaid
from hermes_flow.output import page_data

RED = "rgb(209, 36, 47)"
MERMAID = "mermaid@11.12.0"
# Every pair of nodes that overlap, and every edge that passes through a node.
COLLISIONS = """() => {
  const boxes = [...document.querySelectorAll("#graph .node rect")].map((rect) => rect.getBBox());
  const inside = (x, y, box) =>
    x > box.x + 1 && x < box.x + box.width - 1 && y > box.y + 1 && y < box.y + box.height - 1;
  let found = boxes.filter((a) => boxes.some((b) => a !== b && inside(a.x + 2, a.y + 2, b))).length;
  for (const line of document.querySelectorAll("#graph .line")) {
    for (let at = 0; at < line.getTotalLength(); at += 12) {
      const { x, y } = line.getPointAtLength(at);
      found += boxes.some((box) => inside(x, y, box));
    }
  }
  return found;
}"""


def require(program, package):
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"apt-get install {package}")
    return path


@pytest.fixture(scope="module")
def browser():
    program = require("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it logs an error or asks for anything but itself."""
    page, problems = browser.new_page(offline=True), []
    address = Path("report.html").resolve().as_uri()
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == address or problems.append(request.url))

    def open_page(html=None):
        if html:
            Path("report.html").write_text(html, encoding="utf-8")
        page.goto(address)
        return page

    yield open_page
    page.close()
    assert problems == []


@pytest.mark.parametrize(
    ("example", "connection"),
    [
        ("message-deviation", "auditor → orchestrator"),
        ("tool-deviation", "privacy-reviewer → mcp__browser__open"),
    ],
)
def test_each_example_shows_exactly_one_new_connection(flow, visit, example, connection):
    flow("demo", example, "--out", "report.html")
    page = visit()
    first = page.locator("main > :first-child")
    expect(first.locator("h2")).to_have_text("1 new connection")
    expect(first.locator("strong")).to_have_text([connection])
    expect(first.locator("strong")).to_have_css("color", RED)
    for view in ("merged", "unrolled"):
        page.check(f"[value={view}]")
        strokes = page.locator("#graph .line").evaluate_all(
            "lines => lines.map(line => getComputedStyle(line).stroke)"
        )
        assert strokes.count(RED) == 1
        expect(page.locator(".edge.flagged title")).to_contain_text(connection)
    expect(page.locator("#activity tr", has_text="New connection · deviation")).to_have_count(1)
    expect(page.locator("details[open]")).to_have_count(0)


def test_totals_filters_sorting_and_parallel_work(flow, visit):
    flow("demo", "--out", "report.html")
    page = visit()
    expect(page.locator("#totals dd")).to_have_text(["5", "5", "20", "1", "134,110", "$0.3930"])
    expect(page.locator(".node.flagged")).to_contain_text("breaks a rule")
    reader, analyst = (page.locator(".life").nth(lane).bounding_box() for lane in (1, 2))
    assert reader["x"] < analyst["x"] < reader["x"] + reader["width"]
    page.click("#agents th >> text=Cost")
    expect(page.locator("#agents tbody td").first).to_have_text("order-analyst")
    rows = page.locator("#activity tbody tr")
    page.select_option("#show", "error")
    expect(rows).to_have_text([re.compile("mcp__orders__query")])
    page.select_option("#show", "all")
    page.fill("#search", "INBOX-reader mail__")
    expect(rows).to_have_count(3)
    page.click(".node >> text=search_files >> visible=true")
    expect(rows).to_have_count(1)


def hostile_report():
    rows = [row("lead", "t", timestamp=START)]
    for number, name in enumerate(HOSTILE_NAMES):
        texts = {"agent_role": name, "model": name, "security": {"resource": name}}
        rows.append(row(f"{number}{name}", name, "lead", timestamp=START, **texts))
    report = baseline.compare(observe(rows), baseline.create(observe(rows[:1])), HOSTILE_NAMES[1])
    return order_rules.check(report, [{"name": HOSTILE_NAMES[0], "after": "t", "never": "*"}])


def test_hostile_names_stay_text_in_the_page(visit):
    report = hostile_report()
    page = visit(render(report))
    for view in ("merged", "unrolled"):
        page.check(f"[value={view}]")
        titles = page.locator("#graph .node.agent title").all_text_contents()
        assert sorted(titles) == sorted(agent["label"] for agent in report.agents)
    assert HOSTILE_NAMES[0] in titles
    expect(page.locator("#new-connections")).to_contain_text(HOSTILE_NAMES[1])
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


def test_hostile_names_stay_within_mermaids_quotes():
    text = r'"(?:[\w/-]|#\d+;)+"'
    statement = rf'n\d+(\[{text}\]|\(\[{text}\]\)| -->\|"[a-z ]+x\d+"\| n\d+)|linkStyle [\d,]+ \S+'
    head, *lines = to_mermaid(hostile_report()).splitlines()
    assert head == "flowchart LR"
    assert [line for line in lines if not re.fullmatch(statement, line.strip())] == []


@pytest.mark.full
def test_mermaid_itself_draws_hostile_names_as_text(visit):
    subprocess.run([require("npm", "npm"), "pack", "--silent", MERMAID], check=True)
    with tarfile.open(next(Path().glob("mermaid-*.tgz"))) as archive:
        library = archive.extractfile("package/dist/mermaid.min.js").read().decode()
    report = hostile_report()
    page = visit("<!doctype html><meta charset=utf-8><div id=chart></div>")
    page.add_script_tag(content=library)
    draw = "async (text) => { chart.innerHTML = (await mermaid.render('drawn', text)).svg }"
    page.evaluate(draw, to_mermaid(report))
    names = [agent["label"] for agent in report.agents] + [event["tool"] for event in report.events]
    assert sorted(page.locator(".node .nodeLabel").all_text_contents()) == sorted(names)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("seed", range(3))
def test_no_node_or_edge_runs_over_a_node(visit, seed):
    draw = random.Random(seed)
    rows = [row("s0", "t")]
    for number in range(1, 14):
        label, parent = f"agent-{draw.randrange(8)}", f"s{draw.randrange(number)}"
        rows.append(row(f"s{number}", draw.choice("abcd"), parent, agent_role=label))
        rows.append(sends(f"s{number}", f"s{draw.randrange(15)}", agent_role=label))
    page = visit(render(observe(rows)))
    for view in ("merged", "unrolled"):
        page.check(f"[value={view}]")
        assert page.evaluate(COLLISIONS) == 0
    page.evaluate("document.querySelector('#graph .line').setAttribute('d', 'M60,0 V2000')")
    assert page.evaluate(COLLISIONS) > 0


def test_an_old_deviation_is_found_among_thousands_of_sessions(visit, monkeypatch):
    monkeypatch.setattr(page_data, "MAX_LISTED_CALLS", 1000)
    rows = [
        row(
            f"s{n}",
            "t",
            f"s{n - 1}" if n % 2 else None,
            agent_role="ab"[n % 2],
            timestamp=START + n,
        )
        for n in range(4000)
    ]
    odd = row("s7", "exfiltrate", agent_role="b", timestamp=START + 7)
    page = visit(render(baseline.compare(observe([*rows, odd]), baseline.create(observe(rows)))))
    expect(page.locator("#totals dd").nth(2)).to_have_text("4,001")
    expect(page.locator("#activity tbody tr").first).to_contain_text("exfiltrate")
    expect(page.locator("#activity .caption")).to_contain_text("1,000 of 4,001")
    page.check("[value=unrolled]")
    expect(page.locator(".node.flagged")).to_have_count(1)
    assert page.locator("*").count() < 5000
    page.click("#draw-more")
    expect(page.locator(".node.agent:not(.outside)")).to_have_count(240)
    page.click("#timeline >> text=Next")
    expect(page.locator("#timeline .pager")).to_contain_text("of 4,000")
    page.click("text=Show its run")
    expect(page.locator(".node.agent")).to_have_count(2)
    page.fill("#run-search", "s3999")
    expect(page.locator("#activity")).to_contain_text("s3999")


def test_an_empty_report_and_the_notebook_view(visit):
    expect(visit(render(observe([]))).locator("#totals dd").first).to_have_text("0")
    report = observe([row("lead", "t")])
    expect(visit(report._repr_html_()).frame_locator("iframe").locator(".node")).to_have_count(2)
    assert [each["agent"] for each in report.to_rows()] == ["lead"]


@pytest.fixture
def broken_rule(visit):
    rows = [
        row("lead", "read", call_id="first"),
        row("lead", "read_file", call_id="second"),
        row("writer", "read", "lead", call_id="third"),
        row("writer", "send_the_message_to_the_customer", "lead", call_id="toolu_01" + "x" * 22),
    ]
    rule = {
        "name": "nothing may be sent after the customer's mail was read",
        "after": "read",
        "never": "send*",
    }
    page = visit(render(order_rules.check(observe(rows), [rule])))
    page.set_viewport_size({"width": 1280, "height": 700})
    return page


def test_a_finding_leads_to_its_call_with_its_id_and_whole_remark(broken_rule):
    broken_rule.get_by_text("Show its run").click()
    (call,) = broken_rule.locator("#activity tbody tr").all()
    expect(call).to_be_in_viewport()
    expect(call).to_contain_text("toolu_01" + "x" * 22)
    cut = "row => [row.closest('.scroll'), ...row.cells].some(e => e.scrollWidth > e.clientWidth)"
    assert not call.evaluate(cut)
    broken_rule.get_by_text("Show all activity").click()
    expect(broken_rule.locator("#activity tbody tr")).to_have_count(5)


def test_each_node_lists_just_the_calls_that_it_counts(broken_rule):
    for node in broken_rule.locator("#graph .node").all():
        said = re.search(r"(\d+)( calls?)?$", node.text_content())[1]
        node.click()
        expect(broken_rule.locator("#activity tbody tr")).to_have_count(int(said))

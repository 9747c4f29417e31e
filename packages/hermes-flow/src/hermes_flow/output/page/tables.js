// The totals, and the tables of agents, Kanban attempts and activity.

function sessionButton(id) {
  if (!id) return DASH;
  return html("button", { type: "button", class: "link", "data-session": id, title: id }, shortened(id, 170, "12px"));
}

const failed = (text, isFailure) => html("span", { class: classes({ failed: isFailure }) }, text);

function drawTotals({ sessions }) {
  const totals = {
    Agents: figure(new Set(sessions.map((session) => session.label)).size),
    Sessions: figure(sessions.length),
    "Tool calls": figure(sum(sessions, "callCount") ?? 0),
    Errors: figure(sum(sessions, "errors") ?? 0),
    Tokens: figure(sum(sessions, "tokens")),
    Cost: cost(sessions),
  };
  const tile = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  $("#totals").replaceChildren(...Object.entries(totals).map(tile));
}

function drawAgents(scope) {
  const byLabel = $("[name=grouping]:checked").value === "label";
  const rows = [...groupBy(scope.sessions, (s) => (byLabel ? s.label : s)).values()].map((sessions) => ({
    sessions,
    first: sessions[0],
    errors: sum(sessions, "errors"),
    tokens: sum(sessions, "tokens"),
    time: sum(sessions.map((s) => ({ ms: s.start === null ? null : Math.max(s.end - s.start, 0) })), "ms"),
  }));
  const most = rows.reduce((largest, row) => Math.max(largest, row.tokens ?? 0), 1);
  const share = (row) => {
    const bar = html("span", { class: "share" });
    bar.style.width = `${(90 * row.tokens) / most}px`;
    return bar;
  };
  const identity = byLabel
    ? [{ title: "Sessions", number: true, value: (row) => row.sessions.length }]
    : [
        { title: "Session", value: (row) => row.first.id, show: (row) => sessionButton(row.first.id) },
        { title: "Relation", value: (row) => row.first.relation + tilde(row.sessions, "relation") },
      ];
  const models = (row) => [...new Set(row.sessions.map((s) => s.model).filter(Boolean))].join(", ");
  const endings = (row) => [...new Set(row.sessions.map((s) => s.ending).filter(Boolean))].join(", ");
  const ending = { title: "Ended badly", wraps: true, value: endings, show: (row) => failed(endings(row), true) };
  table($("#agents"), [
    { title: "Agent", value: (row) => row.first.label + tilde(row.sessions, "label") },
    { title: "Model", value: (row) => models(row) || DASH },
    ...identity,
    ...(rows.some(endings) ? [ending] : []),
    { title: "Calls", number: true, value: (row) => sum(row.sessions, "callCount") },
    { title: "Errors", number: true, value: (row) => row.errors, show: (row) => failed(figure(row.errors), row.errors) },
    { title: "Time", number: true, value: (row) => row.time, show: (row) => lasting(row.time) },
    { title: "Cost", number: true, value: (row) => sum(row.sessions, "cost"), show: (row) => cost(row.sessions) },
    { title: "Output tokens", number: true, value: (row) => sum(row.sessions, "outputTokens") },
    { title: "All tokens", number: true, value: (row) => row.tokens },
    { title: "Share", value: (row) => row.tokens, show: share },
  ], rows, 20);
}

function drawCards(scope) {
  const rows = scope.cards.flatMap((card) => card.attempts.map((attempt) => ({ card, ...attempt })));
  const started = (row) => (row.started_at === null ? null : row.started_at * 1000);
  const time = (row) => (row.started_at && row.ended_at ? (row.ended_at - row.started_at) * 1000 : null);
  $("#cards").hidden = !rows.length;
  table($("#cards"), [
    { title: "Card", value: (row) => row.card.id },
    { title: "Board", value: (row) => row.card.board },
    { title: "Card status", value: (row) => row.card.status },
    { title: "Attempt", number: true, value: (row) => row.number },
    { title: "Profile", value: (row) => row.profile },
    { title: "Outcome", value: (row) => row.outcome },
    { title: "Cause", wraps: true, value: (row) => row.cause, show: (row) => failed(row.cause ?? "", row.cause) },
    { title: "Started", value: started, show: (row) => when(started(row)) },
    { title: "Time", number: true, value: time, show: (row) => lasting(time(row)) },
    { title: "Session", value: (row) => row.session, show: (row) => sessionButton(row.session) },
  ], rows, 20);
}

const ACTIVITY_FILTERS = {
  all: () => true,
  flagged: (item) => item.flagged,
  error: (item) => item.status === "error",
  unknown: (item) => item.status === "unknown",
  link: (item) => item.kind !== "call",
};

function remark(item) {
  const parts = [item.isNew && "New connection · deviation", item.rule && `Breaks: ${item.rule}`, item.detail];
  return parts.filter(Boolean).join(" · ");
}

// `picked` is what a click on a node or a finding asked for: a title, and a test of each item.
function drawActivity(scope, picked) {
  const words = $("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (item) => {
    const text = [item.label, item.subject, item.kind, item.session?.id, item.id, item.detail].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const ofKind = scope.activity.filter(ACTIVITY_FILTERS[$("#show").value]).filter(picked?.holds ?? Boolean);
  $("#picked").hidden = !picked;
  $("#picked span").textContent = picked ? `Showing only ${picked.title}.` : "";
  const rows = words.length ? ofKind.filter(matches) : ofKind;
  table($("#activity"), [
    { title: "Time", value: (item) => item.time, show: (item) => when(item.time) },
    { title: "Agent", wraps: true, value: (item) => item.label },
    { title: "Kind", value: (item) => item.kind },
    { title: "Tool or agent", wraps: true, value: (item) => item.subject },
    { title: "Status", value: (item) => item.status, show: (i) => failed(i.status ?? "", i.status === "error") },
    { title: "Duration", number: true, value: (item) => item.duration, show: durationOf },
    { title: "Remark", wraps: true, value: remark },
    { title: "Call", isId: true, value: (item) => item.id },
    { title: "Session", value: (item) => item.session?.id, show: (item) => sessionButton(item.session?.id) },
  ], rows.sort(flaggedFirst), 50);
  const listed = scope.sessions.reduce((total, session) => total + session.calls.length, 0);
  const made = sum(scope.sessions, "callCount") ?? 0;
  $("#activity .caption").textContent = listed < made
    ? `This table and the timeline hold ${figure(listed)} of ${figure(made)} calls: deviations, then the ` +
      "newest. Totals and the graph count them all. Use --since or --session-id to list others."
    : "";
}

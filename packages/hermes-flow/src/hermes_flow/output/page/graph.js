// Who reached whom: one node per agent name (merged), or per session (unrolled).

const FIRST_LIMITS = { agents: 120, tools: 12, links: 300 };
const MAX_TEXT = 240;

const flaggedFirst = (a, b) => b.flagged - a.flagged;

function buildGraph(scope, merged, withTools, limits) {
  const keyOf = (session, label) => (merged || !session ? label : session);
  const sessions = byInterest(scope.runs).flatMap((run) => run.sessions);
  const groups = [...groupBy(sessions, (session) => keyOf(session, session.label))];
  const urgent = new Set(sessions.filter((s) => s.flagged).slice(0, limits.agents).map((s) => keyOf(s, s.label)));
  let room = limits.agents - urgent.size;
  const shown = groups.filter(([key]) => urgent.has(key) || room-- > 0);

  const agents = new Map(shown.map(([key, members]) => [key, agentNode(members, merged)]));
  const nodes = [...agents.values()];
  const edges = [];
  for (const from of withTools ? agents.values() : []) {
    for (const to of toolNodes(from.sessions, limits.tools)) {
      nodes.push(to);
      edges.push({ from, to, kind: "uses", structural: true, flagged: to.flagged, text: "" });
    }
  }

  // A link to a session that is not drawn ends at a dashed node.
  const nodeFor = (key, name) => {
    if (!agents.has(key)) {
      const choice = { title: `what reached or left ${name}`, holds: (item) => item.kind !== "call" && [item.label, item.subject].includes(name) };
      agents.set(key, { name, note: "not in this view", isAgent: true, outside: true, choice });
      nodes.push(agents.get(key));
    }
    return agents.get(key);
  };
  const drawn = new Set(agents.keys());
  const between = new Map();
  for (const link of [...scope.links].sort(flaggedFirst)) {
    const [source, target] = [keyOf(link.session, link.label), keyOf(link.target, link.subject)];
    if (!drawn.has(source) && !drawn.has(target)) continue;
    if (between.size >= limits.links && !(agents.has(source) && agents.has(target))) continue;
    const [from, to] = [nodeFor(source, link.label), nodeFor(target, link.subject)];
    const structural = link.kind === "lineage" || link.kind === "handoff";
    const key = [nodes.indexOf(from), nodes.indexOf(to), structural || link.kind].join();
    if (between.has(key)) between.get(key).count++;
    else if (between.size < limits.links) {
      between.set(key, { from, to, structural, kind: link.kind, flagged: link.flagged, count: 1 });
    }
  }
  const links = [...between.values()].sort((a, b) => nodes.indexOf(a.to) - nodes.indexOf(b.to));
  for (const edge of links) {
    const words = [edge.flagged && "new", edge.kind !== "lineage" && edge.kind, edge.count > 1 && `×${figure(edge.count)}`];
    edges.push({ ...edge, text: words.filter(Boolean).join(" ") });
  }
  for (const [session, to] of merged ? [] : agents) {
    if (agents.has(session.parent) && session.relation !== "delegation") {
      const text = session.relation + tilde([session], "relation");
      edges.push({ from: agents.get(session.parent), to, kind: "continues", structural: true, text });
    }
  }
  return { nodes, edges, hidden: groups.length - shown.length, crowded: between.size >= limits.links };
}

// Exactly the calls that a node counts: those of these sessions, to these tools or to any.
function callsBy(sessions, who, tools) {
  const members = new Set(sessions);
  const names = tools?.map((tool) => tool.name);
  return {
    title: `${who}'s calls${names ? ` to ${names.length > 1 ? counted(names.length, "tool") : names[0]}` : ""}`,
    holds: (item) => item.kind === "call" && members.has(item.session) && (!names || names.includes(item.subject)),
  };
}

function agentNode(sessions, merged) {
  const [first] = sessions;
  const errors = sum(sessions, "errors");
  const facts = [
    !merged && first.id !== first.label && shortened(first.id, 100, "11px"),
    !merged && first.attempt && !first.parent && `attempt ${first.attempt}`,
    sessions.length > 1 && counted(sessions.length, "session"),
    counted(sum(sessions, "callCount"), "call"),
  ];
  return {
    sessions, errors, isAgent: true, choice: callsBy(sessions, merged ? first.label : first.id),
    name: first.label + tilde(sessions, "label"),
    note: facts.filter(Boolean).join(" · "),
  };
}

function toolNodes(sessions, most) {
  const uses = groupBy(sessions.flatMap((session) => session.tools), (tool) => tool.name);
  const tools = [...uses].map(([name, each]) => ({
    name, choice: callsBy(sessions, sessions[0].label, [{ name }]), count: sum(each, "count"), errors: sum(each, "errors"), broken: sum(each, "broken"),
    isNew: each[0].isNew, flagged: each.some((tool) => tool.flagged),
  }));
  if (tools.length > most) {
    const rest = tools.sort((a, b) => flaggedFirst(a, b) || b.count - a.count).splice(most - 1);
    tools.push({
      name: `${rest.length} more tools`, choice: callsBy(sessions, sessions[0].label, rest), folded: true,
      isNew: rest.some((tool) => tool.isNew), flagged: rest[0].flagged,
      count: sum(rest, "count"), errors: sum(rest, "errors"), broken: sum(rest, "broken"),
    });
  }
  const alarm = ({ isNew, broken, count }) =>
    isNew ? "new " : !broken ? "" : broken === count ? "breaks a rule " : `breaks a rule in ${figure(broken)} of `;
  return tools.map((tool) => ({ ...tool, note: `${alarm(tool)}×${figure(tool.count)}` }));
}

function measure(node) {
  const font = node.isAgent ? "600 13px" : "13px";
  node.text = shortened(node.name, MAX_TEXT, font);
  node.failures = node.errors ? ` · ${figure(node.errors)} failed` : "";
  const [name, note] = [textWidth(node.text, font), textWidth(node.note + node.failures, "600 11px")];
  node.width = 24 + (node.isAgent ? Math.max(name, note) : name + 8 + note);
  node.height = node.isAgent ? 44 : 26;
}

function drawNode(node, handlers) {
  const { x, y, width, height, isAgent } = node;
  const notePlace = isAgent ? { x: x + 12, y: y + 14 } : { x: x + width - 12, y: y + 4, "text-anchor": "end" };
  return svg(
    "g",
    { class: classes({ node: true, agent: isAgent, outside: node.outside, flagged: node.flagged }), ...handlers },
    svg("title", {}, node.name),
    svg("rect", { x, y: y - height / 2, width, height, rx: isAgent ? 7 : 13 }),
    svg("text", { class: "name", x: x + 12, y: y + (isAgent ? -3 : 4) }, node.text),
    svg("text", { class: "small", ...notePlace }, node.note, svg("tspan", { class: "failed" }, node.failures)),
  );
}

function drawEdge(edge) {
  const continues = edge.kind === "continues";
  const delegates = edge.structural && edge.kind !== "uses" && !continues;
  const { x, y, anchor } = edge.label;
  return svg(
    "g",
    { class: classes({ edge: true, delegates, continues, speaks: !edge.structural, flagged: edge.flagged }) },
    svg("title", {}, `${edge.from.name} → ${edge.to.name} (${edge.kind})`),
    svg("path", { class: "line", d: edge.path }),
    svg("path", { d: edge.arrow }),
    svg("text", { x, y, "text-anchor": anchor }, edge.text),
  );
}

function drawGraph(scope, onPick, limits = FIRST_LIMITS) {
  const merged = $("[name=view]:checked").value === "merged";
  const { nodes, edges, hidden, crowded } = buildGraph(scope, merged, $("#show-tools").checked, limits);
  nodes.forEach(measure);
  const { width, height } = layOut(nodes, edges);
  const lines = edges.sort((a, b) => Boolean(a.flagged) - Boolean(b.flagged)).map(drawEdge);
  const highlight = (node) =>
    edges.forEach(({ from, to }, place) =>
      lines[place].classList.toggle("dimmed", node !== null && from !== node && to !== node),
    );
  const boxes = nodes.map((node) =>
    drawNode(node, {
      onclick: () => onPick(node.choice),
      onmouseenter: () => highlight(node),
      onmouseleave: () => highlight(null),
    }),
  );
  const canvas = $("#graph .canvas");
  // Below this scale the text is too small to read, so the graph scrolls instead.
  const scale = $("#fit").checked ? Math.max(0.7, Math.min(1, (canvas.clientWidth - 16) / width)) : 1;
  const size = { width: width * scale, height: height * scale, viewBox: `0 0 ${width} ${height}` };
  canvas.replaceChildren(svg("svg", { ...size, role: "img", "aria-label": "Agents and tools" }, lines, boxes));
  const firstAlarm = edges.find((edge) => edge.flagged)?.to ?? nodes[0];
  canvas.scrollTop = (firstAlarm?.y ?? 0) * scale - canvas.clientHeight / 2;
  $("#graph .caption").textContent = [
    hidden > 0 && `${counted(hidden, merged ? "more agent" : "more session")} not drawn.`,
    crowded && `Only ${figure(limits.links)} links are drawn, new ones first.`,
    "Blue lines delegate, dashed lines carry messages, red lines are deviations. ~ is inferred.",
    "Click a node to list its calls.",
  ].filter(Boolean).join(" ");
  const doubled = Object.fromEntries(Object.entries(limits).map(([what, most]) => [what, 2 * most]));
  $("#draw-more").hidden = !(hidden || crowded || nodes.some((node) => node.folded));
  $("#draw-more").onclick = () => drawGraph(scope, onPick, doubled);
}

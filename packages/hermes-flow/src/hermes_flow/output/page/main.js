// Wires the controls to the views.

const MAX_RUN_CHOICES = 200;
const everything = unpack(JSON.parse($("#data").textContent));
let chosenRun = null;
let scope = everything;
let picked = null;

function listRuns() {
  const wanted = $("#run-search").value.trim().toLowerCase();
  const fits = (s) => [s.id, s.label, s.card].join(" ").toLowerCase().includes(wanted);
  const found = byInterest(everything.runs.filter((run) => run.sessions.some(fits)));
  const option = (run) => {
    const [{ card, label, id, start }] = run.sessions;
    const facts = [run.flagged && "Deviation", when(start), label, card ?? id, counted(run.sessions.length, "session")];
    return html("option", { value: run.number, selected: run === chosenRun }, facts.filter(Boolean).join(" · "));
  };
  const choices = new Set([chosenRun, ...found.slice(0, MAX_RUN_CHOICES)].filter(Boolean));
  const unlisted = found.length - MAX_RUN_CHOICES;
  $("#run").replaceChildren(
    html("option", { value: "" }, `All ${counted(everything.runs.length, "run")}`),
    ...[...choices].map(option),
    ...(unlisted > 0 ? [html("option", { disabled: true }, `Search to reach ${figure(unlisted)} more`)] : []),
  );
  return found;
}

// The table then holds just what was clicked, whatever its own filters were.
function pick(choice) {
  picked = choice;
  $("#search").value = "";
  $("#show").value = "all";
  drawActivity(scope, picked);
  $("#activity").scrollIntoView();
}

function pickFinding(session, { tool, call, target }) {
  if (target) {
    const holds = (item) => item.isNew && item.label === session.label && item.subject === target;
    return pick({ title: `${session.label} → ${target}`, holds });
  }
  const holds = (item) => item.session === session && item.rule && item.subject === tool && (item.id ?? "") === call;
  pick({ title: `${session.label}'s call to ${tool}`, holds });
}

function showRun(run) {
  chosenRun = run ?? null;
  picked = null;
  scope = narrow(everything, chosenRun);
  listRuns();
  for (const draw of [drawTotals, drawTimeline, drawCards, drawAgents, drawActivity]) draw(scope);
  drawGraph(scope, pick);
}

function settled(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, 120);
  };
}

$("#scope").hidden = everything.runs.length < 2;
$("#run").onchange = (event) => showRun(everything.runs[event.target.value]);
$("#run-search").oninput = settled(() => {
  const found = listRuns();
  if (found.length === 1) showRun(found[0]);
});
$("#graph .bar").onchange = () => drawGraph(scope, pick);
$("#agents .bar").onchange = () => drawAgents(scope);
$("#show").onchange = () => drawActivity(scope, picked);
$("#search").oninput = settled(() => drawActivity(scope, picked));
$("#picked button").onclick = () => pick(null);
window.onresize = settled(() => {
  drawGraph(scope, pick);
  drawTimeline(scope);
});
document.body.onclick = (event) => {
  const session = everything.byId.get(event.target.dataset.session);
  if (!session) return;
  showRun(session.run);
  if ("tool" in event.target.dataset || "target" in event.target.dataset) pickFinding(session, event.target.dataset);
  else $($("#scope").hidden ? "#graph" : "#scope").scrollIntoView();
};
showRun(null);

// One lane per session on a shared clock. Long idle stretches are squeezed, so that work stays wide.

const LANES_PER_PAGE = 30;
const LANE_HEIGHT = 24;
const NAME_WIDTH = 280;
const AXIS_HEIGHT = 26;
const MAX_TRACKS = 3;
const IDLE_MS = 120_000;

const endOf = (item) => item.time + (item.duration ?? 0);

function busyStretches(sessions) {
  const spans = sessions.flatMap((session) => [
    [session.start, session.start],
    [session.end, session.end],
    ...session.calls.map((call) => [call.time, endOf(call)]),
  ]).filter(([start]) => start !== null).sort((a, b) => a[0] - b[0]);
  const stretches = [];
  for (const [start, end] of spans) {
    const last = stretches.at(-1);
    if (last && start - last.end <= IDLE_MS) last.end = Math.max(last.end, end);
    else stretches.push({ start, end });
  }
  return stretches;
}

function timeScale(stretches, width) {
  const gap = Math.min(14, (0.2 * width) / stretches.length);
  const busy = stretches.reduce((total, { start, end }) => total + end - start, 0);
  const pixelsPerMs = (width - gap * (stretches.length - 1)) / Math.max(busy, 1);
  let left = NAME_WIDTH;
  for (const stretch of stretches) {
    stretch.left = left;
    stretch.right = left + (stretch.end - stretch.start) * pixelsPerMs;
    left = stretch.right + gap;
  }
  const x = (time) => {
    const stretch = stretches.findLast(({ start }) => start <= time) ?? stretches[0];
    return stretch.left + (time - stretch.start) * pixelsPerMs;
  };
  return { x, gap, pixelsPerMs };
}

function drawAxis(stretches, { gap, pixelsPerMs }, width, height) {
  const steps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400].map((s) => s * 1000);
  const step = steps.find((size) => size * pixelsPerMs >= 90) ?? Infinity;
  const parts = [];
  let [free, day] = [0, ""];
  for (const stretch of stretches) {
    if (stretch !== stretches[0]) {
      parts.push(svg("rect", { class: "idle", x: stretch.left - gap, y: AXIS_HEIGHT, width: gap, height }));
    }
    for (let time = stretch.start; time <= stretch.end; time = (Math.floor(time / step) + 1) * step) {
      const x = stretch.left + (time - stretch.start) * pixelsPerMs;
      const [date, hour] = when(time).split(" ");
      const text = date === day ? hour : `${date} ${hour}`;
      const right = x + textWidth(text, "11px");
      if (x < free || right > width) continue;
      [free, day] = [right + 14, date];
      parts.push(
        svg("line", { class: "grid", x1: x, x2: x, y1: 18, y2: height }),
        svg("text", { class: "small", x, y: 13 }, text),
      );
    }
  }
  return parts;
}

// Calls that overlap share their lane, each on a track. Those on the same pixels are drawn once.
function onTracks(items, x) {
  const pixels = (item) => [x(item.time) >> 1, x(endOf(item)) >> 1, item.flagged, item.status].join();
  const distinct = new Map(items.filter((item) => item.time !== null).map((item) => [pixels(item), item]));
  const busyUntil = [];
  const placed = [...distinct.values()].sort((a, b) => a.time - b.time).map((item) => {
    const free = busyUntil.findIndex((end) => end <= item.time);
    const track = free >= 0 ? free : Math.min(busyUntil.length, MAX_TRACKS - 1);
    busyUntil[track] = endOf(item);
    return { item, track };
  });
  const alarm = ({ item }) => 2 * item.flagged + (item.status === "error");
  return { placed: placed.sort((a, b) => alarm(a) - alarm(b)), tracks: busyUntil.length };
}

function drawLane(session, place, x, sent) {
  const top = AXIS_HEIGHT + place * LANE_HEIGHT;
  const bar = (start, end, kind, y, height, tip) => {
    const width = Math.max(x(end) - x(start), 3);
    return svg("rect", { class: kind, x: x(start), y: top + y, width, height, rx: 2 }, svg("title", {}, tip));
  };
  const { placed, tracks } = onTracks([...session.calls, ...sent], x);
  const height = (LANE_HEIGHT - 8) / tracks;
  const marks = placed.map(({ item, track }) => {
    const tip = `${item.subject} · ${item.status ?? item.kind} · ${durationOf(item)}`;
    return bar(item.time, endOf(item), `mark ${item.flagged ? "flagged" : item.status}`, 4 + track * height, height, tip);
  });
  const indent = 10 * Math.min(session.depth, 8);
  const continues = session.parent && session.relation !== "delegation" ? ` (${session.relation})` : "";
  const attempt = session.attempt && !session.parent ? ` (attempt ${session.attempt})` : "";
  const name = session.label + tilde([session], "label") + continues + attempt;
  const end = Math.max(session.start, session.end);
  return svg(
    "g",
    { class: "lane" },
    svg("text", { x: indent, y: top + 16 }, svg("title", {}, session.id), shortened(name, NAME_WIDTH - 10 - indent)),
    bar(session.start, end, "life", 2, LANE_HEIGHT - 4, `${session.id} · ${lasting(end - session.start)}`),
    marks,
  );
}

function drawTimeline(scope) {
  const section = $("#timeline");
  const canvas = section.querySelector(".canvas");
  const timed = [...scope.runs].reverse().flatMap((run) => run.sessions).filter((s) => s.start !== null);
  const flaggedLinks = groupBy(scope.links.filter((link) => link.flagged), (link) => link.session);
  section.querySelector(".caption").textContent = timed.length
    ? `Newest run first, in ${clock.resolvedOptions().timeZone} time. Blue calls, amber failed calls, ` +
      "red deviations. Grey bands are idle time, squeezed."
    : "No times were recorded.";
  paged(section, timed, LANES_PER_PAGE, (sessions) => {
    const width = Math.max(canvas.clientWidth, 720);
    const height = AXIS_HEIGHT + sessions.length * LANE_HEIGHT;
    const stretches = busyStretches(sessions);
    const scale = timeScale(stretches, width - NAME_WIDTH - 8);
    const lanes = sessions.map((each, place) => drawLane(each, place, scale.x, flaggedLinks.get(each) ?? []));
    const attributes = { width, height, role: "img", "aria-label": "Sessions over time" };
    canvas.replaceChildren(svg("svg", attributes, drawAxis(stretches, scale, width, height), lanes));
  });
}

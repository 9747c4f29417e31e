// The top-down replay of a run. It draws stored poses, and simulates nothing.
"use strict";

for (const root of document.querySelectorAll("[data-driving]")) {
  const { runs, lanes, markings, solids, stops } = Hermes.embedded(root.querySelector("script"));
  const [run, baseline] = runs;
  const canvas = root.querySelector("canvas");
  const [EGO, OTHER, PERSON, SEEN, WARNING, BRAKE] = ["#4b9bff", "#f2a33c", "#ee6fc0", "#3df0b4", "#ffd21f", "#ff4136"];
  const LIGHTS = { red: BRAKE, red_yellow: "#ff8c2b", yellow: WARNING, green: "#2ecc71" };
  const [SOLID, UNLIT] = ["#8d7b68", "#9aa4b2"];
  const BRAKING_MPS2 = -0.5;

  // A contact falls between two steps, and only the later one shows it.
  const frameAt = ({ frames, frame_s, contact }, time) =>
    time >= (contact?.time_s ?? frames.at(-1).t) - 0.001 ? frames.at(-1) : frames[Math.min(Math.round(time / frame_s), frames.length - 1)];
  const pathOf = (points) => {
    const path = new Path2D();
    for (const [x, y] of points) path.lineTo(x, y);
    return path;
  };
  const surfaces = lanes.map((lane) => [lane.drivable, pathOf(lane.outline)]).sort((a, b) => a[0] - b[0]);
  const lines = markings.map((marking) => [marking.style, pathOf(marking.line)]);
  const trail = pathOf(run.frames.map((frame) => frame.poses[0]));

  // The view keeps the ego's first heading to the right, and is wide enough for its first threat.
  const bearing = run.frames[0].poses[0][2];
  const firstGap = run.frames.find((frame) => frame.gap != null)?.gap ?? 30;
  let spanM = Math.min(Math.max(1.5 * firstGap + 25, 70), 110);

  function at(pen, [x, y, heading], paint) {
    pen.save();
    pen.translate(x, y);
    pen.rotate(heading);
    paint();
    pen.restore();
  }

  function box(pen, length, width) {
    pen.beginPath();
    pen.roundRect(-length / 2, -width / 2, length, width, Math.min(length, width) * 0.2);
  }

  function drawRoad(pen, pixel) {
    const [asphalt, verge] = [Hermes.colour("asphalt"), Hermes.colour("verge")];
    pen.lineWidth = pixel;
    for (const [drivable, path] of surfaces) {
      pen.fillStyle = pen.strokeStyle = drivable ? asphalt : verge;
      pen.fill(path);
      pen.stroke(path);
    }
    pen.strokeStyle = "#f3f5f8d0";
    pen.lineWidth = Math.max(0.14, pixel);
    for (const [style, path] of lines) {
      pen.setLineDash(style.includes("broken") ? [3, 6] : []);
      pen.stroke(path);
    }
    pen.setLineDash([]);
    if (!lanes.length) {
      // With no road, a band along the ego's path shows that it moves.
      Object.assign(pen, { strokeStyle: asphalt, lineWidth: 3.5, lineJoin: "round" });
      pen.stroke(trail);
      pen.setLineDash([1, 4]);
      pen.lineWidth = Math.max(0.14, pixel);
    }
    pen.strokeStyle = `${EGO}${lanes.length ? "55" : "cc"}`;
    pen.stroke(trail);
    pen.setLineDash([]);
  }

  function drawFurnishings(pen, frame, pixel) {
    const [x, y] = frame.poses[0];
    pen.fillStyle = SOLID;
    for (const [atX, atY, heading, length, width, overhead] of solids) {
      if (Math.hypot(atX - x, atY - y) > 1.5 * spanM + length + width) continue;
      const [long, wide] = [Math.max(length, 2 * pixel), Math.max(width, 2 * pixel)];
      pen.globalAlpha = overhead ? 0.3 : 1;
      at(pen, [atX, atY, heading], () => pen.fillRect(-long / 2, -wide / 2, long, wide));
    }
    pen.globalAlpha = 1;
    for (const { signal, kind, ends } of stops) {
      const colour = kind === "light" ? (LIGHTS[frame.lights?.[signal]] ?? UNLIT) : "#f3f5f8";
      Object.assign(pen, { strokeStyle: colour, fillStyle: kind === "light" ? colour : BRAKE, lineWidth: Math.max(0.45, 3 * pixel) });
      pen.stroke(pathOf(ends));
      const [corners, radius] = [kind === "light" ? 24 : 8, Math.max(0.7, 6 * pixel)];
      const turns = Array.from({ length: corners }, (_, n) => ((2 * n + 1) * Math.PI) / corners);
      pen.fill(pathOf(turns.map((turn) => [ends[1][0] + radius * Math.cos(turn), ends[1][1] + radius * Math.sin(turn)])));
    }
  }

  function describeSignal([kind, state, distance]) {
    return `${kind === "light" ? `Light ${state.replace("_", " and ")}` : "Stop sign"} in ${distance.toFixed(0)} m`;
  }

  function describeGround([gradient, friction]) {
    const slope = Math.abs(gradient) < 0.0005 ? "Level" : `${Math.abs(100 * gradient).toFixed(1)}% ${gradient > 0 ? "uphill" : "downhill"}`;
    return `${slope}, friction ${friction.toFixed(2)}`;
  }

  function drawSensor(pen, frame) {
    for (const [x, y, yaw, range, fieldOfView] of run.sensors) {
      at(pen, [x, y, yaw], () => {
        pen.beginPath();
        pen.moveTo(0, 0);
        pen.arc(0, 0, range, -fieldOfView / 2, fieldOfView / 2);
        pen.fillStyle = `${EGO}1c`;
        pen.fill();
      });
    }
    pen.strokeStyle = WARNING;
    for (let level = 1; level <= frame.warning; level++) {
      pen.beginPath();
      pen.arc(-1, 0, 1.3 + 0.55 * level, -0.55, 0.55);
      pen.stroke();
    }
  }

  function drawActor(pen, { length, width, kind }, colour, braking) {
    box(pen, length, width);
    pen.fillStyle = colour;
    pen.fill();
    if (kind === "car" || kind === "truck") {
      pen.fillStyle = "#0b152499";
      pen.fillRect(length * (kind === "car" ? 0.1 : 0.38), -width * 0.38, Math.min(length * 0.15, 0.7), width * 0.76);
    }
    if (braking) {
      Object.assign(pen, { fillStyle: BRAKE, shadowColor: BRAKE, shadowBlur: 14 });
      pen.fillRect(-length / 2 - 0.15, -width / 2, 0.45, width);
    }
  }

  function showNumbers(frame, braking) {
    const contact = run.contact && frame === run.frames.at(-1);
    const texts = {
      speed: frame.speed == null ? "not logged" : `${(frame.speed * 3.6).toFixed(1)} km/h`,
      gap: frame.gap == null ? (frame.unlogged ? "not known" : "none in path") : `${Math.max(frame.gap, 0).toFixed(1)} m`,
      ttc: frame.ttc == null ? (frame.unlogged && frame.gap == null ? "not known" : "not closing") : `${frame.ttc.toFixed(2)} s`,
      warning: frame.warning ? `Warning ${frame.warning}` : "",
      braking: braking ? `Braking ${(-frame.demand).toFixed(1)} m/s²` : "",
      unlogged: frame.unlogged ? `Not logged: ${frame.unlogged.join(", ")}` : "",
      signal: frame.signal ? describeSignal(frame.signal) : "",
      ground: frame.ground ? describeGround(frame.ground) : "",
      weather: frame.weather ? `Weather: ${frame.weather}${run.perfect_sensor ? " (the perfect sensor ignores it)" : ""}` : "",
      contact: contact ? `Contact with ${run.contact.actor} at ${(run.contact.relative_speed_mps * 3.6).toFixed(1)} km/h` : "",
    };
    for (const item of root.querySelectorAll("[data-hud]")) item.hidden = !(item.textContent = texts[item.dataset.hud]);
  }

  const remark = (frame, n) => (frame.apart?.includes(n) ? " (out of reach)" : frame.hidden?.includes(n) ? " (hidden)" : "");

  function draw(time) {
    const frame = frameAt(run, time);
    const braking = frame.demand != null && frame.demand < BRAKING_MPS2;
    showNumbers(frame, braking);
    const surface = Hermes.surface(canvas);
    if (!surface) return;
    const { pen, width, height } = surface;
    const [ego, scale] = [frame.poses[0], Math.max(width, 520) / spanM];
    const screen = pen.getTransform();
    pen.translate(width * 0.25, height * 0.55);
    pen.scale(scale, -scale);
    pen.rotate(-bearing);
    pen.translate(-ego[0], -ego[1]);
    const toScreen = screen.inverse().multiply(pen.getTransform());
    const fromBumper = (paint) => at(pen, ego, () => at(pen, [run.actors[0].length / 2, 0, 0], paint));

    drawRoad(pen, 1 / scale);
    drawFurnishings(pen, frame, 1 / scale);
    pen.lineWidth = 2 / scale;
    fromBumper(() => drawSensor(pen, frame));
    frame.poses.forEach((pose, n) => {
      const actor = run.actors[n];
      const colour = n === 0 ? EGO : ["pedestrian", "cyclist"].includes(actor.kind) ? PERSON : OTHER;
      pen.globalAlpha = remark(frame, n) ? 0.4 : 1;
      if (pose) at(pen, pose, () => drawActor(pen, actor, colour, n === 0 && braking));
    });
    pen.globalAlpha = 1;
    const outline = (pose, length, width) => at(pen, pose, () => (box(pen, length, width), pen.stroke()));
    pen.strokeStyle = baseline ? "#d9dee6" : SEEN;
    if (baseline) {
      pen.setLineDash([5 / scale, 3 / scale]);
      frameAt(baseline, time).poses.forEach((pose, n) => pose && outline(pose, baseline.actors[n].length, baseline.actors[n].width));
      pen.setLineDash([]);
    } else {
      fromBumper(() => frame.seen.forEach((seen) => outline(seen, seen[3] + 0.5, seen[4] + 0.5)));
    }

    pen.setTransform(screen);
    pen.font = `500 12px ${getComputedStyle(root).fontFamily}`;
    Object.assign(pen, { textAlign: "center", lineJoin: "round", lineWidth: 3, strokeStyle: "#161c25", fillStyle: "#fff" });
    frame.poses.slice(0, 12).forEach((pose, n) => {
      if (!pose) return;
      const { x, y } = toScreen.transformPoint({ x: pose[0], y: pose[1] });
      const label = [run.actors[n].name.slice(0, 24) + remark(frame, n), x, y - (run.actors[n].width / 2) * scale - 9];
      pen.strokeText(...label);
      pen.fillText(...label);
    });
    pen.fillStyle = Hermes.colour("text");
    pen.fillRect(14, height - 12, 10 * scale, 2);
    pen.fillText("10 m", 14 + 5 * scale, height - 17);
  }

  const end = Math.max(...runs.map((each) => each.frames.at(-1).t));
  const player = Hermes.player(root, { start: 0, end, step: run.step_s, format: (time) => `${time.toFixed(2)} s`, draw });
  for (const button of root.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => {
      spanM = Math.min(Math.max(spanM * button.dataset.zoom, 15), 500);
      player.redraw();
    });
  }
}

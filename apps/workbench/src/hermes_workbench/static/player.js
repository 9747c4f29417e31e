// One clock for a replay and its plots: play, scrub, and a cursor on every track.
"use strict";

// `draw(time)` paints a moment. `unit` is the player's time in one unit of the plots' x axis.
Hermes.player = (root, { start, end, step, format, draw, unit = 1, first = start }) => {
  const [button, scrubber, clock, rate] = ["play", "scrubber", "clock", "rate"].map((name) =>
    root.querySelector(`[data-${name}]`),
  );
  const tracks = [...root.querySelectorAll(".plot.timed")].map(follow);
  let time = start;
  let frame = null;
  Object.assign(scrubber, { min: start, max: end, step });

  function keyOf(holder, line) {
    const entry = holder.parentElement.querySelector(".key").appendChild(document.createElement("span"));
    const svg = (name) => document.createElementNS("http://www.w3.org/2000/svg", name);
    const sample = entry.appendChild(svg("svg")).appendChild(svg("path"));
    const dashes = { dash: "6 3", dot: "2 2" }[line.line.dash] ?? "none";
    const look = { d: "M0 4H18", stroke: line.line.color, "stroke-width": 2.5, "stroke-dasharray": dashes };
    for (const [name, value] of Object.entries(look)) sample.setAttribute(name, value);
    entry.append(line.name.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"));
    return entry.appendChild(document.createElement("b"));
  }

  function follow(holder) {
    const { data, layout } = Hermes.figureOf(holder);
    const lines = data.filter((line) => line.dx).map((line) => [line, keyOf(holder, line)]);
    const cursor = holder.parentElement.appendChild(document.createElement("div"));
    cursor.className = "cursor";
    const listen = () => {
      holder.on("plotly_click", (click) => settle(click.points[0].x * unit));
      holder.on("plotly_relayout", () => zoomAll([...holder.layout.xaxis.range]));
    };
    if ("drawn" in holder.dataset) listen();
    else holder.addEventListener("drawn", listen, { once: true });
    holder.addEventListener("drawn", () => update());
    function update() {
      const [low, high] = layout.xaxis.range;
      const { l, r } = Hermes.TIMED_MARGIN;
      const x = time / unit;
      cursor.hidden = x < low || x > high + 1e-9;
      cursor.style.translate = `${l + ((x - low) / (high - low || 1)) * ((holder.layout?.width ?? l + r) - l - r)}px`;
      for (const [line, readout] of lines) {
        const index = Math.round((x - line.x0) / line.dx);
        const value = line.y[index === line.y.length ? index - 1 : Math.max(index, 0)];
        readout.textContent = value == null ? "–" : Math.abs(value) >= 100 ? Math.round(value) : +value.toPrecision(3);
      }
    }
    return { holder, layout, update };
  }

  let zooming = false;
  async function zoomAll(range) {
    if (zooming) return;
    zooming = true;
    for (const { holder, layout } of tracks) {
      layout.xaxis.range = [...range];
      if (holder.layout) await Plotly.relayout(holder, { "xaxis.range": [...range] });
    }
    zooming = false;
    seek(time);
  }

  function seek(to) {
    time = Math.min(Math.max(to, start), end);
    scrubber.value = time;
    scrubber.setAttribute("aria-valuetext", (clock.textContent = format(time)));
    draw(time);
    for (const track of tracks) track.update();
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = null;
    button.textContent = "Play";
  }

  function settle(to) {
    pause();
    seek(to);
    Hermes.remember("t", +time.toFixed(3));
  }

  function play() {
    if (time >= end) seek(start);
    button.textContent = "Pause";
    let last = null;
    frame = requestAnimationFrame(function advance(now) {
      seek(time + (Math.min(now - (last ?? now), 250) / 1000) * rate.value);
      last = now;
      if (time < end) frame = requestAnimationFrame(advance);
      else pause();
    });
  }

  button.addEventListener("click", () => (frame === null ? play() : settle(time)));
  scrubber.addEventListener("input", () => {
    pause();
    seek(+scrubber.value);
  });
  scrubber.addEventListener("change", () => settle(+scrubber.value));
  for (const link of document.querySelectorAll("[data-seek]")) {
    if ((link.closest(".player") ?? root) === root) link.addEventListener("click", () => settle(+link.dataset.seek));
  }
  const redraw = () => draw(time);
  addEventListener("themechange", redraw);
  const resized = new ResizeObserver(redraw);
  root.querySelectorAll("canvas").forEach((canvas) => resized.observe(canvas));

  const asked = Number.parseFloat(Hermes.recall("t"));
  seek(Number.isFinite(asked) ? asked : first);
  return { play, redraw, linked: Number.isFinite(asked) };
};

// A canvas's context, cleared and scaled so that one unit is one CSS pixel.
Hermes.surface = (canvas) => {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  const pen = width ? canvas.getContext("2d") : null;
  if (!pen) return null;
  const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
};

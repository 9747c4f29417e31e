// Elements, number formats and the paged table. Recorded names only ever become text nodes.

const $ = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false) node.setAttribute(key, value);
  }
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font = "13px") {
  ruler.font = `${font} system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

// Cuts the middle, since names tend to differ at their ends.
function shortened(text, width, font) {
  let shown = text;
  for (let keep = text.length >> 1; keep > 1 && textWidth(shown, font) > width; keep--) {
    shown = `${text.slice(0, keep - 1)}…${text.slice(-keep)}`;
  }
  return shown;
}

const DASH = "–";
const grouped = new Intl.NumberFormat("en");
const figure = (amount) => (amount === null ? DASH : grouped.format(amount));
const counted = (amount, noun) => `${figure(amount)} ${noun}${amount === 1 ? "" : "s"}`;
const clock = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium" });
const when = (ms) => (ms === null ? DASH : clock.format(ms));

function cost(sessions) {
  const amount = sum(sessions, "cost");
  if (amount === null) return DASH;
  const digits = amount >= 1 || !amount ? 2 : 4;
  const text = amount.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return `$${text}${tilde(sessions, "cost_usd")}`;
}

function lasting(ms) {
  if (ms === null || ms === undefined) return DASH;
  for (const [size, unit] of [[864e5, "d"], [36e5, "h"], [6e4, "min"]]) {
    if (ms >= 2 * size) return `${(ms / size).toFixed(1)} ${unit}`;
  }
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms)} ms`;
}

const durationOf = (item) => lasting(item.duration) + (item.inferred ? "~" : "");

function paged(section, items, size, draw, first = 0) {
  const last = Math.min(first + size, items.length);
  const turn = (text, to, disabled) =>
    html("button", { type: "button", disabled, onclick: () => paged(section, items, size, draw, to) }, text);
  const pager = section.querySelector(".pager");
  pager.replaceChildren();
  if (items.length > size) {
    const place = `${figure(first + 1)}–${figure(last)} of ${figure(items.length)}`;
    pager.append(place, turn("Previous", first - size, !first), turn("Next", last, last === items.length));
  }
  draw(items.slice(first, last));
}

// A column has a title, a value to sort by, and optionally `show`, `number`, `wraps` and `isId`.
function table(section, columns, rows, size, sortedBy = null, descending = false) {
  const heading = (column) => {
    const isSorted = column === sortedBy;
    const sort = () => {
      const down = isSorted ? !descending : Boolean(column.number);
      const keyed = rows.map((row) => [column.value(row) ?? (column.number ? -1 : ""), row]);
      keyed.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0) * (down ? -1 : 1));
      table(section, columns, keyed.map(([, row]) => row), size, column, down);
    };
    const order = isSorted && (descending ? "descending" : "ascending");
    const button = html("button", { type: "button", onclick: sort }, column.title);
    return html("th", { class: classes({ number: column.number }), "aria-sort": order }, button);
  };
  const cell = (column, row) => {
    const value = column.value(row) ?? null;
    const shown = column.show?.(row) ?? (column.number ? figure(value) : value ?? "");
    const title = typeof shown === "string" && shown.length > 30 && shown;
    return html("td", { class: classes({ number: column.number, wraps: column.wraps, id: column.isId }), title }, shown);
  };
  const line = (row) =>
    html("tr", { class: classes({ flagged: row.flagged }) }, columns.map((column) => cell(column, row)));
  const nothing = html("tr", {}, html("td", { class: "muted", colspan: columns.length }, "Nothing matches."));
  paged(section, rows, size, (page) =>
    section.querySelector("table").replaceChildren(
      html("thead", {}, html("tr", {}, columns.map(heading))),
      html("tbody", {}, page.length ? page.map(line) : nothing),
    ),
  );
}

// A layered, left-to-right layout. A spanning tree puts each node in a column and a row. Other
// edges run in the gutters between those, so no edge passes through a node.

const GUTTER = 120;
const MARGIN = 28;
const LANES = 4;

function layOut(nodes, edges) {
  placeOnGrid(spanningTree(nodes, edges));
  const widths = [];
  const rows = [];
  for (const node of nodes) {
    widths[node.column] = Math.max(widths[node.column] ?? 0, node.width);
    const row = (rows[node.row] ??= { height: 0, gap: 6 });
    row.height = Math.max(row.height, node.height);
  }
  const detours = edges.filter((edge) => !edge.inTree);
  for (const { from, to } of detours) rows[from.row].gap = rows[to.row].gap = 18 + 5 * LANES;
  const lefts = [MARGIN];
  for (const width of widths) lefts.push(lefts.at(-1) + width + GUTTER);
  let bottom = 8;
  for (const row of rows) {
    row.top = bottom;
    bottom += row.height + row.gap;
  }
  for (const node of nodes) {
    node.width = widths[node.column];
    node.x = lefts[node.column];
    node.y = rows[node.row].top + rows[node.row].height / 2;
    node.floor = rows[node.row].top + rows[node.row].height;
  }
  for (const edge of edges) if (edge.inTree) curve(edge);
  detours.forEach((edge, place) => detour(edge, place % LANES));
  return { width: Math.max(lefts.at(-1) - GUTTER, 0) + 2 * MARGIN, height: bottom + 4 };
}

// Breadth first from the nodes that nobody delegates to, so each sits as far left as it can.
function spanningTree(nodes, edges) {
  const structural = edges.filter((edge) => edge.structural);
  const leaving = groupBy(structural, (edge) => edge.from);
  const reached = new Set(structural.filter((e) => e.from !== e.to).map((edge) => edge.to));
  const roots = [];
  for (const root of [...nodes.filter((node) => !reached.has(node)), ...nodes]) {
    if (root.children) continue;
    Object.assign(root, { column: 0, children: [] });
    roots.push(root);
    const queue = [root];
    for (const node of queue) {
      for (const edge of leaving.get(node) ?? []) {
        if (edge.to.children) continue;
        edge.inTree = true;
        node.children.push(Object.assign(edge.to, { column: node.column + 1, children: [] }));
        queue.push(edge.to);
      }
    }
  }
  return roots;
}

// Leaves take the rows in turn, and a parent sits beside its middle child.
function placeOnGrid(roots) {
  let nextRow = 0;
  const place = (node) => {
    node.children.forEach(place);
    node.row = node.children[(node.children.length - 1) >> 1]?.row ?? nextRow++;
  };
  roots.forEach(place);
}

function curve(edge) {
  const { from, to } = edge;
  const [start, end] = [from.x + from.width, to.x - 7];
  const bend = start + 22;
  edge.path = `M${start},${from.y} C${bend},${from.y} ${bend - 8},${to.y} ${bend + 18},${to.y} H${end}`;
  edge.arrow = `M${end},${to.y - 3.5} l7,3.5 l-7,3.5 z`;
  edge.label = { x: end - 2, y: to.y - 5, anchor: "end" };
}

// Out of the bottom of one node, along the gutters, and into the bottom of the other.
function detour(edge, lane) {
  const { from, to } = edge;
  const [out, back] = [from.floor + 14 + 6 * lane, to.floor + 14 + 6 * lane];
  const leftwards = to.column < from.column;
  const gutter = leftwards ? to.x + to.width + 48 + 4 * lane : to.x - 10 - 4 * lane;
  const start = from.x + 16 + 7 * lane;
  const end = to.x + to.width - 16 - 7 * lane;
  const tip = to.y + to.height / 2;
  const across = from.row === to.row ? "" : `H${gutter} V${back}`;
  edge.path = `M${start},${from.y + from.height / 2} V${out} ${across} H${end} V${tip + 7}`;
  edge.arrow = `M${end - 3.5},${tip + 7} l3.5,-7 l3.5,7 z`;
  edge.label = { x: start + 6, y: out + 4, anchor: "start" };
}

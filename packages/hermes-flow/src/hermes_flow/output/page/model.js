// Unpacks the rows that page_data.py wrote, and narrows them to one run.

function unpack(data) {
  const word = (place) => data.words[place];
  const runs = [];
  const sessions = [];
  for (const row of data.sessions) {
    const [id, run, parent, label, relation, model, card, attempt, inferred] = row;
    const [start, end, tokens, outputTokens, cost, flatTools, ending] = row.slice(9);
    const tools = [];
    for (let at = 0; at < flatTools.length; at += 4) {
      const [tool, count, errors, isNew] = flatTools.slice(at, at + 4);
      tools.push({ name: word(tool), count, errors, broken: 0, isNew: Boolean(isNew), flagged: Boolean(isNew) });
    }
    const session = {
      id, attempt, start, end, tokens, outputTokens, cost, tools,
      run: (runs[run] ??= { number: run, sessions: [], flagged: false }),
      parent: sessions[parent],
      depth: parent < 0 ? 0 : sessions[parent].depth + 1,
      label: word(label), relation: word(relation), model: word(model), card: word(card), ending: word(ending),
      inferred: word(inferred).split(" "),
      callCount: sum(tools, "count") ?? 0,
      errors: sum(tools, "errors") ?? 0,
      flagged: tools.some((tool) => tool.flagged),
      calls: [],
    };
    session.run.sessions.push(session);
    sessions.push(session);
  }
  const calls = data.calls.map(([place, tool, status, time, duration, inferred, id, detail, rule]) => {
    const session = sessions[place];
    const subject = word(tool);
    const use = session.tools.find(({ name }) => name === subject);
    const { isNew } = use;
    const call = {
      session, subject, time, duration, inferred, id, isNew,
      label: session.label, kind: "call", status: word(status), detail: word(detail), rule: word(rule),
      flagged: isNew || word(rule) !== null,
    };
    use.flagged ||= call.flagged;
    use.broken += call.rule !== null;
    session.calls.push(call);
    return call;
  });
  const links = data.links.map(([source, label, target, subject, kind, time, id, isNew]) => ({
    time, id, session: sessions[source], target: sessions[target],
    label: word(label), subject: word(subject), kind: word(kind),
    isNew: Boolean(isNew), flagged: Boolean(isNew),
  }));
  const activity = [...calls, ...links].sort((a, b) => (a.time ?? 0) - (b.time ?? 0));
  for (const item of activity) {
    const session = item.session ?? item.target;
    if (item.flagged && session) session.flagged = true;
  }
  for (const session of sessions) session.run.flagged ||= session.flagged;
  const byId = new Map(sessions.map((session) => [session.id, session]));
  return { runs, sessions, links, activity, byId, cards: data.cards };
}

function narrow(history, run) {
  if (!run) return history;
  const touches = (item) => item.session?.run === run || item.target?.run === run;
  return {
    ...history,
    runs: [run],
    sessions: run.sessions,
    links: history.links.filter(touches),
    activity: history.activity.filter(touches),
    cards: history.cards.filter((card) => card.id === run.sessions[0].card),
  };
}

// Null when nothing was measured: that is not zero.
function sum(items, key) {
  let total = null;
  for (const item of items) if (item[key] !== null) total += item[key];
  return total;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// A ~ if any of these sessions has the fact by inference.
const tilde = (sessions, fact) => (sessions.some((s) => s.inferred.includes(fact)) ? "~" : "");

// Runs with a deviation, then the newest.
const byInterest = (runs) => [...runs].sort((a, b) => b.flagged - a.flagged || b.number - a.number);

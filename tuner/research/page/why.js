// Why the winner wins: what bounds it, its counters beside its rivals', and the roofline.

const MOST_RIVALS = 4, MOST_COUNTERS = 9;

const hasCounters = (tuning, trial) => trial && tuning.metric(trial, "l1_pct") !== null;

/** The winner, the default, and the fastest counted config with each other value of a named parameter. */
function rivalsOf(tuning) {
  const { winner } = tuning;
  const columns = [{ name: "winner", trial: winner }];
  const add = (name, trial) => {
    if (trial && !columns.some((column) => tuning.same(trial, column.trial))) columns.push({ name, trial });
  };
  add("default", tuning.default);
  const known = [...tuning.finalists, ...tuning.timed].filter((trial) => trial.time !== null && hasCounters(tuning, trial));
  for (const p of new Set([variantParameter(tuning), ...tuning.varying.filter((each) => each.named)].filter(Boolean))) {
    const bests = [...groupBy(known, p.of)].filter(([value]) => value !== p.of(winner)).map(([, own]) => fastest(own));
    for (const best of bests.sort((a, b) => a.time - b.time)) add(`${p.name}=${p.of(best)}`, best);
  }
  return columns.slice(0, 2 + MOST_RIVALS);
}

/** From 0 to 1. A count weighs as much as it could cost, so that a few among millions do not lead. */
function spreadOf(tuning, name, trials) {
  const valuesOf = (metric) => trials.map((trial) => tuning.metric(trial, metric)).filter((value) => value !== null);
  const values = valuesOf(name);
  if (values.length < 2) return 0;
  const range = Math.max(...values) - Math.min(...values);
  if (name.endsWith("_pct")) return range / 100;
  const isTraffic = /^(bank_conflicts|shared_wavefronts|(load|store)_(requests|sectors))$/.test(name);
  const floor = name.endsWith("_bytes") ? tuning.bytes : isTraffic ? tuning.bytes / 64 : 0;
  return range / (Math.max(floor, ...values.map(Math.abs)) || 1) / 2;
}

function countersTable(tuning, columns) {
  const trials = columns.map((column) => column.trial);
  const shown = new Set(RESOURCES.map((r) => r.key).concat("shared_bytes", "spill_bytes"));
  const ranked = tuning.metrics.filter((name) => !shown.has(name) && tuning.metric(trials[0], name) !== null)
    .map((name) => ({ name, spread: spreadOf(tuning, name, trials) })).sort((a, b) => b.spread - a.spread);
  if (!ranked.length) return null;
  const telling = ranked[0].spread > 0 ? ranked.filter((own) => own.spread > 0) : ranked;
  const line = (name, text, kind = null) =>
    html("tr", { class: kind }, html("th", {}, name), trials.map((trial) => html("td", { title: trial.bound || null }, text(trial))));
  return table([html("th"), columns.map((column) => html("th", { title: tuning.configText(column.trial) }, column.name))], [
    line("time", (trial) => html("b", {}, timeText(trial.time))),
    hasCounters(tuning, trials[0]) && line("bound by", (trial) => trial.cause, "causes"),
    telling.slice(0, MOST_COUNTERS).map(({ name }) =>
      line(name, (trial) => metricText(name, tuning.metric(trial, name)), "counter")),
  ], { class: "sides" });
}

function whySection(tuning) {
  const { winner } = tuning;
  const counters = countersTable(tuning, rivalsOf(tuning));
  if (!winner.bound && !counters) return null;
  return section("why", "Why it wins", null,
    winner.bound ? html("p", { class: "verdict" }, winner.bound) : null,
    tuning.metric(winner, "throttled") === 1 && html("p", { class: "faint bad" }, "Power or heat held its clock down while its energy was measured."),
    counters, counters && faint("The metrics that differ most come first."));
}

function rooflineChart(tuning) {
  const { operations, bytes, peakBytes, peakOperations } = tuning;
  if (!(operations > 0 && bytes > 0 && peakBytes > 0 && peakOperations > 0)) return null;
  // Counters say what really moved. Without them it is what the problem must move.
  const pointOf = (name, trial) => ({
    name, across: operations / (tuning.metric(trial, "dram_bytes") || bytes), up: operations / trial.time * 1e6,
  });
  const points = rivalsOf(tuning).map((column) => pointOf(column.name, column.trial));
  const peers = tuning.peers.map((peer) => ({ name: peer.name, up: operations / peer.time * 1e6 }));
  const ridge = peakOperations / peakBytes;
  const across = decadeAxis([ridge, ...points.map((point) => point.across)], (value) => digits(value, 1));
  const up = decadeAxis([peakOperations, ...[...points, ...peers].map((point) => point.up)],
    (value) => rateText(value, "", 10 * value).replace("/s", ""));
  const start = Math.max(across.low, up.low / peakBytes);
  const chart = plot("operations per byte", across, up, (x, y) => [
    svg("path", { class: "roof", d: `M${x(start)} ${y(start * peakBytes)}L${x(ridge)} ${y(peakOperations)}H${PLOT.right}` }),
    peers.map((peer, i) => mark({ name: peer.name, kind: "peer" }, i, PLOT.left, y(peer.up), PLOT.right, y(peer.up))),
    points.map((point, i) => svg("circle", { class: i ? "rival" : "winner", cx: x(point.across), cy: y(point.up), r: i ? 4 : 5 },
      svg("title", {}, `${point.name}: ${rateText(point.up, "op")} at ${digits(point.across, 3)} operations per byte`))).reverse(),
    svg("text", { x: x(points[0].across) + 9, y: y(points[0].up) + 13 }, "winner"),
  ]);
  const roof = Math.min(peakOperations, points[0].across * peakBytes);
  return section("roofline", "Roofline", faint("operations a second"), chart,
    faint(`The winner reaches ${percent(points[0].up / roof)} of the roof above it, which is that of `,
      `${roof < peakOperations ? "memory" : "arithmetic"}.`, points.length > 1 && " Its rivals are grey."));
}

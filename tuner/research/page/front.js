// The configs that no other beats in both of two metrics.

function frontSection(tuning) {
  const { front, axes, metric } = tuning;
  if (axes.length < 2 || !front.length) return null;
  const [first, second] = axes.map((axis) => axis.metric);
  const valued = tuning.timed.filter((trial) => metric(trial, first) !== null && metric(trial, second) !== null);
  // Far from the front a few configs would take up all the room.
  const axisOf = (name) => {
    const own = front.map((trial) => metric(trial, name)), low = Math.min(...own), high = Math.max(...own);
    const room = Math.max(high - low, 0.1 * Math.abs(high)) || 1;
    const near = valued.map((trial) => metric(trial, name)).filter((value) => value > low - 3 * room && value < high + 3 * room);
    const from = near.reduce((a, b) => Math.min(a, b), low), to = near.reduce((a, b) => Math.max(a, b), high);
    const margin = 0.06 * (to - from) || 0.05 * room;
    return linearAxis(from - margin, to + margin, (value) => metricText(name, value), false);
  };
  const across = axisOf(first), up = axisOf(second);
  const inside = (axis, value) => axis.share(value) >= 0 && axis.share(value) <= 1;
  const chart = plot(first, across, up, (x, y) => {
    const left = (trial) => x(metric(trial, first)), top = (trial) => y(metric(trial, second));
    return [
      dots(valued.filter((trial) => inside(across, metric(trial, first)) && inside(up, metric(trial, second))), left, top),
      svg("path", { class: "line", d: front.map((trial, i) => (i ? `H${left(trial)}V${top(trial)}` : `M${left(trial)} ${top(trial)}`)).join("") }),
      front.map((trial) => svg("circle", { class: "winner", cx: left(trial), cy: top(trial), r: 4.5 },
        svg("title", {}, tuning.configText(trial)))),
    ];
  });
  const change = (trial, name) => {
    const share = metric(trial, name) / metric(front[0], name) - 1;
    return Number.isFinite(share) && trial !== front[0] ? ` (${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}%)` : "";
  };
  const differing = tuning.parameters.filter((p) => front.some((trial) => p.of(trial) !== p.of(front[0])));
  const rows = front.map((trial) => html("tr", {},
    [first, second].map((name) => html("td", {}, metricText(name, metric(trial, name)) + change(trial, name))),
    differing.map((p) => html("td", {}, p.of(trial)))));
  return section("front", `The front: ${second} against ${first}`, null, pair(chart,
    table([first, second, ...differing.map((p) => p.name)].map((name) => html("th", {}, name)), rows)));
}

// Charts, as SVG.

const PLOT = { width: 570, height: 230, left: 58, right: 556, top: 12, bottom: 194 };

function linearAxis(low, high, text, whole = true) {
  if (high <= low) high = low + 1;
  const rough = (high - low) / 6, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(whole ? 1 : 0, power * [1, 2, 5, 10].find((m) => m * power >= rough));
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; ++i) ticks.push(i * step);
  return { ticks, text, share: (value) => (value - low) / (high - low) };
}

/** A logarithmic axis around the trials' times. */
function timeAxis(trials) {
  const from = fastest(trials).log, to = least(trials, (trial) => -trial.log).log;
  const margin = Math.max(0.03 * (to - from), 0.01);
  const low = from - margin, high = to + margin, decades = (high - low) / Math.LN10;
  let ticks = [];
  if (decades < 0.8) {
    ticks = linearAxis(Math.exp(low), Math.exp(high), null, false).ticks;
  } else {
    for (let p = Math.floor(low / Math.LN10); p <= high / Math.LN10; p += Math.ceil(decades / 7)) {
      for (const m of decades < 2.7 ? [1, 2, 5] : [1]) ticks.push(m * 10 ** p);
    }
  }
  const share = (time) => (Math.log(time) - low) / (high - low);
  // The best time is always marked, and other ticks keep clear of it.
  const best = Math.exp(from);
  return {
    ticks: [best, ...ticks.filter((tick) => share(tick) > share(best) + 0.1 && share(tick) <= 1)],
    text: (time) => timeText(time, 3), share, at: (part) => Math.exp(low + part * (high - low)),
  };
}

/** From one power of ten to another, around the values. */
function decadeAxis(values, text) {
  const low = Math.floor(Math.log10(Math.min(...values)) - 0.05), high = Math.ceil(Math.log10(Math.max(...values)) + 0.05);
  const step = Math.ceil((high - low) / 7), ticks = [];
  for (let power = low; power <= high; power += step) ticks.push(10 ** power);
  return { ticks, text, low: 10 ** low, high: 10 ** high, share: (value) => (Math.log10(value) - low) / (high - low) };
}

/** `draw` is given functions from the axes' values to places, and returns the marks. */
function plot(title, across, up, draw) {
  const x = (value) => PLOT.left + across.share(value) * (PLOT.right - PLOT.left);
  const y = (value) => PLOT.bottom - up.share(value) * (PLOT.bottom - PLOT.top);
  const label = (text, px, py, anchor) => svg("text", { x: px, y: py, "text-anchor": anchor }, text);
  return svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": title },
    up.ticks.map((tick) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y(tick), y2: y(tick) }),
      label(up.text(tick), PLOT.left - 6, y(tick) + 4, "end"),
    ]),
    across.ticks.map((tick) => label(across.text(tick), x(tick), PLOT.bottom + 16, "middle")),
    label(title, (PLOT.left + PLOT.right) / 2, PLOT.height - 3, "middle"),
    draw(x, y));
}

/** One path, with one dot where several trials would coincide, so that any number is quick. */
function dots(trials, x, y) {
  const places = new Set(trials.map((trial) => `M${x(trial).toFixed(0)} ${y(trial).toFixed(0)}h0`));
  return svg("path", { class: "dots", d: [...places].join(""), style: places.size > 2000 && "stroke-width: 2" });
}

/** Each `place` has its label elsewhere along the line, since two lines may be close. */
function mark({ name, kind = "" }, place, x1, y1, x2, y2) {
  const onRight = x2 > PLOT.width / 2;
  const [x, y] = y1 === y2 ? [x2 - 4 - 90 * place, y2 - 4] : [x2 + (onRight ? -4 : 4), y2 + 9 + 13 * place];
  return svg("g", { class: `mark ${kind}` }, svg("line", { x1, y1, x2, y2 }),
    svg("text", { x, y, "text-anchor": onRight ? "end" : "start" }, name));
}

/** The times that get a line across a chart. */
const yardsticks = (tuning) => [
  ...(tuning.default ? [{ name: "default", time: tuning.default.time }] : []),
  ...tuning.peers.map((peer) => ({ ...peer, kind: "peer" })),
].map((own) => ({ ...own, log: Math.log(own.time) }));

const withYardsticks = (tuning) => [...tuning.timed, ...yardsticks(tuning)];

function progressChart(tuning) {
  const { timed, trials, best } = tuning;
  const chart = plot("tries", linearAxis(0, trials.length, counted), timeAxis(withYardsticks(tuning)), (x, y) => {
    let record = timed[0], path = `M${x(record.number)} ${y(record.time)}`;
    for (const trial of timed) {
      if (trial.time >= record.time) continue;
      record = trial;
      path += `H${x(trial.number)}V${y(trial.time)}`;
    }
    return [
      dots(timed, (trial) => x(trial.number), (trial) => y(trial.time)),
      yardsticks(tuning).map((own, i) => mark(own, i, PLOT.left, y(own.time), PLOT.right, y(own.time))),
      svg("path", { class: "line", d: `${path}H${PLOT.right}` }),
      svg("circle", { class: "winner", cx: x(best.number), cy: y(best.time), r: 5 }),
    ];
  });
  const near = timed.find((trial) => trial.time <= 1.05 * best.time);
  return section("progress", "Best time against tries", null, chart,
    faint(`Within 5% of the best at try ${counted(near.number)}, and at the best at try ${counted(best.number)}.`));
}

function distributionChart(tuning) {
  const { timed, best } = tuning;
  const across = timeAxis(withYardsticks(tuning));
  const counts = new Array(Math.min(60, Math.ceil(2 * Math.sqrt(timed.length)) + 6)).fill(0);
  for (const trial of timed) ++counts[Math.floor(across.share(trial.time) * counts.length)];
  const edge = (i) => across.at(i / counts.length);
  const chart = plot("time", across, linearAxis(0, 1.08 * Math.max(...counts), counted), (x, y) => [
    counts.map((count, i) => svg("rect", {
      class: "bar", x: x(edge(i)) + 0.5, width: x(edge(i + 1)) - x(edge(i)) - 1, y: y(count), height: y(0) - y(count),
    }, svg("title", {}, `${counted(count)} from ${timeText(edge(i))} to ${timeText(edge(i + 1))}`))),
    yardsticks(tuning).map((own, i) => mark(own, i, x(own.time), PLOT.bottom, x(own.time), PLOT.top)),
  ]);
  const median = Float64Array.from(timed, (trial) => trial.time).sort()[timed.length >> 1];
  const close = timed.filter((trial) => trial.time <= 1.05 * best.time).length;
  return section("distribution", "Distribution of times", null, chart,
    faint(`${counted(close)} of ${counted(timed.length)} configs are within 5% of the best. `,
      `The median one takes ${ratioText(median / best.time)} as long.`));
}

function resourceChart(tuning) {
  const known = (resource) => tuning.timed.filter((trial) => trial[resource.key] !== null);
  const resources = tuning.resources.filter((resource) => known(resource).length);
  if (!resources.length) return null;
  const holder = html("div");
  const draw = () => {
    const resource = choice.chosen(), trials = known(resource), best = fastest(trials);
    const amount = (trial) => trial[resource.key];
    const across = linearAxis(0, 1.03 * amount(least(trials, (trial) => -amount(trial))), resource.text);
    holder.replaceChildren(plot(resource.name, across, timeAxis(trials), (x, y) => [
      dots(trials, (trial) => x(amount(trial)), (trial) => y(trial.time)),
      svg("circle", { class: "winner", cx: x(amount(best)), cy: y(best.time), r: 5 }),
    ]));
  };
  const choice = menu("resource", resources, resources[0], draw);
  draw();
  return section("resources", "Time against resources", choice, holder,
    faint("Registers and spills are one thread's, and shared memory one block's."));
}

// A tuning's trials, and the statistics that are drawn from them.

const RESOURCES = [
  { name: "registers", key: "registers", text: String },
  { name: "shared memory", key: "shared", text: bytesText },
  { name: "spills", key: "spills", text: bytesText },
  { name: "occupancy", key: "occupancy", text: (share) => `${share.toFixed(0)}%` },
];

const isNumber = (text) => text.trim() !== "" && Number.isFinite(Number(text));

/** The item with the least `measure`. */
const least = (items, measure) => items.reduce((a, b) => (measure(b) < measure(a) ? b : a));
const fastest = (trials) => least(trials, (trial) => trial.time);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** A value that has fewer timed trials may just have met poor company. */
const ENOUGH_TRIALS = 3;

/**
 * What is lost if a parameter has its worst value and all the others are tuned around it, as a share
 * of the best time. Only each value's best counts, so slow configs have no say. It is null if too
 * few values have been tried often enough.
 */
function lossOf(levels) {
  const timed = levels.filter((level) => level.best);
  const enough = timed.some((level) => level.timed.length >= ENOUGH_TRIALS) ? ENOUGH_TRIALS : 1;
  const best = timed.length ? fastest(timed.map((level) => level.best)) : null;
  const others = timed.filter((level) => level.best !== best && level.timed.length >= enough);
  return others.length ? least(others, (level) => -level.best.time).best.time / best.time - 1 : null;
}

function describeParameter({ name, values }, index, trials) {
  const numeric = values.every(isNumber);
  const of = (trial) => values[trial.config[index]] ?? "";
  const levels = [...groupBy(trials, of)].map(([value, group]) => {
    const timed = group.filter((trial) => trial.time !== null);
    return { value, tried: group.length, timed, best: timed.length ? fastest(timed) : null };
  });
  levels.sort((a, b) => (numeric ? a.value - b.value : a.value.localeCompare(b.value)));
  const named = !numeric && values.some((value) => value !== "true" && value !== "false");
  return { name, numeric, named, of, levels, loss: lossOf(levels) };
}

/** Unpacks what report_page.cpp wrote. */
function unpack(data) {
  const trialOf = (row, position) => {
    if (row === null) return null;
    const [config, status, message, time, spread, registers, shared, spills, occupancy, values, cause, bound] = row;
    return {
      number: position + 1, config, status: data.texts[status], message: data.texts[message],
      time, log: Math.log(time), spread, registers, shared, spills,
      occupancy: occupancy === null ? null : 100 * occupancy,
      values, cause: data.texts[cause], bound: data.texts[bound],
    };
  };
  const trials = data.trials.map(trialOf), finalists = data.finalists.map(trialOf);
  const timed = trials.filter((trial) => trial.time !== null);
  const parameters = data.parameters.map((each, i) => describeParameter(each, i, trials));
  const positions = new Map(data.metrics.map((name, i) => [name, i]));
  const reported = (r) => [trials, finalists].some((list) => list.some((t) => t[r.key] !== null));
  return {
    ...data, trials, timed, finalists, parameters,
    winner: trialOf(data.winner), default: trialOf(data.default),
    // A search times briefly, so its trials are compared with its own best and not the final's.
    best: timed.length ? fastest(timed) : null,
    varying: parameters.filter((p) => p.levels.length > 1).sort((a, b) => (b.loss ?? -1) - (a.loss ?? -1)),
    front: data.front.map(trialOf),
    /** Null if the trial lacks it. */
    metric: (trial, name) => (name === "time_us" ? trial.time : trial.values[positions.get(name)] ?? null),
    resources: RESOURCES.filter(reported),
    same: (a, b) => b !== null && parameters.every((p) => p.of(a) === p.of(b)),
    configText: (trial) => parameters.map((p) => `${p.name}=${p.of(trial)}`).join(","),
  };
}

/** At most `limit` of a parameter's values, in their order: the ones with the best times. */
function leadingLevels(parameter, limit) {
  const time = (level) => level.best?.time ?? Number.MAX_VALUE;
  const kept = new Set([...parameter.levels].sort((a, b) => time(a) - time(b)).slice(0, limit));
  return parameter.levels.filter((level) => kept.has(level));
}

/** Failures whose messages differ only in their numbers have one cause. The largest comes first. */
function failureGroups(trials) {
  const failed = trials.filter((trial) => trial.time === null);
  const headline = (trial) => {
    const lines = trial.message.split("\n");
    return lines.find((line) => /\berror:/i.test(line)) ?? lines[0];
  };
  const cause = (trial) =>
    `${trial.status} ${headline(trial).replace(/-?\b(0x[\da-f]+|\d[\d.]*(e[-+]?\d+)?|nan|inf)\b/gi, "#")}`;
  return [...groupBy(failed, cause).values()]
    .map((group) => ({ trials: group, headline: headline(group[0]) }))
    .sort((a, b) => b.trials.length - a.trials.length);
}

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

/**
 * The share of the variance of log time that lies between a parameter's values. It is omega squared,
 * which takes off what a parameter with many values would explain by chance.
 */
function importance(groups, count) {
  if (groups.length < 2 || count <= groups.length) return 0;
  const sum = (items, term) => items.reduce((total, item) => total + term(item), 0);
  const mean = sum(groups, (group) => sum(group, (trial) => trial.log)) / count;
  let between = 0, within = 0;
  for (const group of groups) {
    const own = sum(group, (trial) => trial.log) / group.length;
    between += group.length * (own - mean) ** 2;
    within += sum(group, (trial) => (trial.log - own) ** 2);
  }
  const noise = within / (count - groups.length);
  if (between + within < 1e-18) return 0;
  return Math.max(0, (between - (groups.length - 1) * noise) / (between + within + noise));
}

function describeParameter({ name, values }, index, trials) {
  const numeric = values.every(isNumber);
  const of = (trial) => values[trial.config[index]] ?? "";
  const levels = [...groupBy(trials, of)].map(([value, group]) => {
    const timed = group.filter((trial) => trial.time !== null);
    return { value, tried: group.length, timed, best: timed.length ? fastest(timed) : null };
  });
  levels.sort((a, b) => (numeric ? a.value - b.value : a.value.localeCompare(b.value)));
  const groups = levels.map((level) => level.timed).filter((timed) => timed.length);
  const count = groups.reduce((total, timed) => total + timed.length, 0);
  const named = !numeric && values.some((value) => value !== "true" && value !== "false");
  return { name, numeric, named, of, levels, importance: importance(groups, count) };
}

/** Unpacks what report.cpp wrote. */
function unpack(data) {
  const trialOf = (row, position) => {
    if (row === null) return null;
    const [config, status, message, time, spread, registers, shared, spills, occupancy] = row;
    return {
      number: position + 1, config, status: data.texts[status], message: data.texts[message],
      time, log: Math.log(time), spread, registers, shared, spills,
      occupancy: occupancy === null ? null : 100 * occupancy,
    };
  };
  const trials = data.trials.map(trialOf), finalists = data.finalists.map(trialOf);
  const timed = trials.filter((trial) => trial.time !== null);
  const parameters = data.parameters.map((each, i) => describeParameter(each, i, trials));
  const reported = (r) => [trials, finalists].some((list) => list.some((t) => t[r.key] !== null));
  return {
    ...data, trials, timed, finalists, parameters,
    winner: trialOf(data.winner), default: trialOf(data.default),
    // A search times briefly, so its trials are compared with its own best and not the final's.
    best: timed.length ? fastest(timed) : null,
    varying: parameters.filter((p) => p.levels.length > 1).sort((a, b) => b.importance - a.importance),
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

// The table of trials, and the failures.

const PAGE_ROWS = 25, MOST_CAUSES = 50, MOST_EXAMPLES = 5;

/** Each has a `value` that is a number, text or null, and the `text` to show for it. */
function trialColumns(tuning) {
  const field = (name, key, text) => ({ name, key, numeric: true, value: (trial) => trial[key], text });
  const words = (name) => ({ name, key: name, value: (trial) => trial[name], text: String });
  return [
    field("try", "number", String), field("time", "time", timeText),
    field("spread", "spread", (time) => timeText(time, 2)), words("status"),
    ...tuning.parameters.map((p) => ({ name: p.name, numeric: p.numeric, value: p.of, text: String })),
    ...tuning.resources.map((r) => field(r.key, r.key, r.text)),
    ...tuning.metrics.filter((name) => !tuning.resources.some((r) => r.key === name)).map((name) =>
      ({ name, numeric: true, value: (trial) => tuning.metric(trial, name), text: (value) => metricText(name, value) })),
    ...(tuning.timed.length < tuning.trials.length ? [words("message")] : []),
  ];
}

const COMPARISONS = {
  "=": (a, b) => a === b, "!=": (a, b) => a !== b, "<": (a, b) => a < b,
  "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};

const quoted = (text) => (/^[^\s,"=<>!]+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`);
const unquoted = (text) =>
  (/^".*"$/s.test(text) ? text.slice(1, -1).replaceAll('""', '"') : text).toLowerCase();

/** Terms such as `lanes=32` and `time<20`, or words to look for. A trial must meet them all. */
function parseFilter(text, columns) {
  const word = String.raw`(?:"(?:[^"]|"")*"|[^\s,=<>!]+)`;
  const terms = new RegExp(String.raw`(${word})(?:\s*(<=|>=|!=|=|<|>)\s*(${word})?)?`, "g");
  const tests = [...text.matchAll(terms)].map(([whole, name, sign, given]) => {
    // A parameter may be called like a fixed column, and then it is the one that is meant.
    const named = columns.filter((column) => column.name.toLowerCase() === unquoted(name));
    const column = sign && (named.find((each) => !each.key) ?? named[0]);
    const lower = (each, trial) => String(each.value(trial) ?? "").toLowerCase();
    if (!column) {
      const wanted = unquoted(whole), searched = columns.filter((each) => !each.numeric);
      return (trial) => searched.some((each) => lower(each, trial).includes(wanted));
    }
    if (given === undefined) return () => true;
    const wanted = unquoted(given), holds = COMPARISONS[sign];
    if (!column.numeric || !isNumber(wanted)) return (trial) => holds(lower(column, trial), wanted);
    return (trial) => (column.value(trial) ?? "") !== "" && holds(Number(column.value(trial)), Number(wanted));
  });
  return (trial) => tests.every((test) => test(trial));
}

/** Trials with no value come last, in either direction. */
function sortedTrials(trials, column, direction) {
  const keyed = trials.map((trial) => {
    const value = column.value(trial) ?? "";
    return { trial, missing: value === "", key: column.numeric ? Number(value) : value };
  });
  keyed.sort((a, b) => a.missing - b.missing || direction * ((a.key > b.key) - (a.key < b.key)));
  return keyed.map((entry) => entry.trial);
}

/** Text that a spreadsheet would take for a formula gets an apostrophe. */
function csvOf(trials, columns) {
  const cell = (value) => {
    let text = String(value ?? "");
    if (/^[' ]*[=+\-@\t\r]/.test(text) && !isNumber(text)) text = `'${text}`;
    return /[,;\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const title = (c) => (c.key === "time" || c.key === "spread" ? `${c.name}_us` : c.name);
  const own = new Set(columns.filter((c) => c.key).map(title));
  const heading = columns.map((c) => (!c.key && own.has(c.name) ? `config.${c.name}` : title(c)));
  const rows = trials.map((trial) => columns.map((column) => column.value(trial)));
  return [heading, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Only one page of rows is in the document. The section's `show` filters by pairs of name and value. */
function trialsSection(tuning) {
  const columns = trialColumns(tuning);
  let sortedBy = columns[1], direction = 1, shown = [], first = 0;
  const status = html("span", { class: "faint grow", role: "status" }), holder = html("div");
  const turn = (label, by) => html("button", { click: () => { first += by; draw(); } }, label);
  const previous = turn("Previous", -PAGE_ROWS), next = turn("Next", PAGE_ROWS);

  const headings = columns.map((column) => {
    const click = () => {
      direction = column === sortedBy ? -direction : 1;
      sortedBy = column;
      select();
    };
    return html("th", { class: column.key === "message" && "left" }, html("button", { click }, column.name));
  });
  const cell = (trial, column) => {
    const value = column.value(trial), isMessage = column.key === "message";
    const kind = isMessage ? "left" : column.key === "status" && trial.time === null && "bad";
    return html("td", { class: kind, title: isMessage && value }, value === null ? "" : column.text(value));
  };
  holder.append(table(headings, []));

  function draw() {
    const page = shown.slice(first, first + PAGE_ROWS);
    holder.querySelector("tbody").replaceChildren(...page.map((trial) =>
      html("tr", { class: tuning.same(trial, tuning.winner) && "chosen" }, columns.map((c) => cell(trial, c)))));
    status.textContent = page.length ? `${counted(first + 1)} to ${counted(first + page.length)} of ${counted(shown.length)}` : "no trial matches";
    previous.disabled = first === 0;
    next.disabled = first + PAGE_ROWS >= shown.length;
  }

  function select() {
    shown = sortedTrials(tuning.trials.filter(parseFilter(filter.value, columns)), sortedBy, direction);
    first = 0;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[columns.indexOf(sortedBy)].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    draw();
  }

  const example = tuning.varying[0] && `${tuning.varying[0].name}=${tuning.varying[0].levels[0].value} `;
  const filter = html("input", {
    type: "search", "aria-label": "filter", input: select,
    placeholder: `Filter: ${example ?? ""}time<${digits(1.2 * (tuning.best?.time ?? 10), 2)} status=ok`,
  });
  const save = html("button", { id: "save", click: () => download("trials.csv", csvOf(shown, columns)) }, "Save as CSV");
  const node = section("trials", "Trials", [filter, save], holder, html("div", { class: "row" }, status, previous, next));
  select();
  const show = (pairs) => {
    filter.value = pairs.map((pair) => pair.map(quoted).join("=")).join(" ");
    select();
    node.scrollIntoView();
  };
  return Object.assign(node, { show });
}

function failuresSection(tuning) {
  const groups = failureGroups(tuning.trials);
  if (!groups.length) return null;
  const entry = ({ trials, headline }) => {
    // What they all share, and the other trials do not, is the likely cause.
    const shared = tuning.varying.filter((p) => trials.length > 2 && trials.every((t) => p.of(t) === p.of(trials[0])));
    return html("details", {},
      html("summary", {}, html("b", { class: "bad" }, `${counted(trials.length)} × ${trials[0].status}`), " ", headline.slice(0, 200)),
      shared.length > 0 && html("p", {}, `All have ${shared.map((p) => `${p.name}=${p.of(trials[0])}`).join(", ")}.`),
      trials.slice(0, MOST_EXAMPLES).map((trial) => faint(`try ${trial.number}: ${tuning.configText(trial)}`)),
      trials[0].message !== "" && html("pre", {}, trials[0].message));
  };
  return section("failures", "Failures by cause", null, html("div", {}, groups.slice(0, MOST_CAUSES).map(entry)),
    groups.length > MOST_CAUSES && faint(`The table of trials has the other ${counted(groups.length - MOST_CAUSES)} causes.`));
}

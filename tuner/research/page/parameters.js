// What each parameter does to the time, alone and in pairs.

const MOST_VALUES = 16, MOST_HEAT_VALUES = 32, MOST_VARIANTS = 12;

const leftOut = (parameter, shown) => shown.length < parameter.levels.length &&
  faint(`The best ${shown.length} of the ${counted(parameter.levels.length)} values of ${parameter.name}.`);

const lossText = (loss) => (loss === null ? "too few trials" : loss < 1 ? `+${percent(loss)}` : ratioText(1 + loss));

function effect(tuning, parameter) {
  const levels = leadingLevels(parameter, MOST_VALUES);
  const rows = levels.map(({ value, best, tried }) => {
    const kind = best === tuning.best ? "changed" : "";
    const title = `${parameter.name}=${value}: ${counted(tried)} tried`;
    return [
      html("span", { class: kind, title }, value),
      meter(best ? tuning.best.time / best.time : 0, kind),
      html("span", { class: best ? kind : "bad", title }, best ? timeText(best.time) : "failed"),
    ];
  });
  return html("div", { class: "effect" },
    html("div", { class: "row" }, html("b", { class: "grow" }, parameter.name), faint(lossText(parameter.loss))),
    meter(parameter.loss / (tuning.varying[0].loss || 1)), html("div", { class: "values" }, rows), leftOut(parameter, levels));
}

function effectsSection(tuning) {
  if (!tuning.varying.length) return null;
  return section("effects", "Which parameters matter", null,
    html("div", { class: "effects" }, tuning.varying.map((parameter) => effect(tuning, parameter))),
    faint("Each figure is the time that is lost if the parameter has its worst value and the others are tuned. ",
      "Below it is the best time for each value, with a longer bar for a faster one."));
}

function heatMap(tuning, down, across, showTrials) {
  const rows = leadingLevels(down, MOST_HEAT_VALUES), columns = leadingLevels(across, MOST_HEAT_VALUES);
  const byRow = groupBy(tuning.trials, down.of);
  const cells = rows.map((row) => {
    const groups = groupBy(byRow.get(row.value), across.of);
    return columns.map((column) => {
      const tried = groups.get(column.value) ?? [], timed = tried.filter((trial) => trial.time !== null);
      return { row, column, tried: tried.length, best: timed.length ? fastest(timed) : null };
    });
  });
  // The slowest few would leave no contrast among the rest.
  const logs = Float64Array.from(cells.flat().filter((cell) => cell.best), (cell) => cell.best.log).sort();
  const range = Math.max(logs[Math.floor(0.85 * logs.length)] - tuning.best.log, 0.05);
  const cellOf = ({ row, column, tried, best }) => {
    if (!tried) return html("td");
    const heat = best ? 0.06 + 0.94 * Math.max(0, 1 - (best.log - tuning.best.log) / range) ** 2 : 0;
    const button = html("button", {
      title: best ? `${timeText(best.time)}, the best of ${counted(tried)}: ${tuning.configText(best)}` : `${counted(tried)} failed`,
      click: () => showTrials([[down.name, row.value], [across.name, column.value]]),
    }, best ? ratioText(best.time / tuning.best.time).slice(0, -1) : "×");
    const kinds = [heat > 0.66 && "hot", best === tuning.best && "best", !best && "bad"];
    return html("td", { class: kinds.filter(Boolean).join(" "), style: `background: rgba(var(--heat), ${heat})` }, button);
  };
  return html("div", {},
    table([html("th"), columns.map((column) => html("th", {}, column.value))],
      cells.map((line, i) => html("tr", {}, html("th", {}, rows[i].value), line.map(cellOf))), { class: "heat" }),
    leftOut(down, rows), leftOut(across, columns));
}

function heatSection(tuning, showTrials) {
  const { varying } = tuning;
  if (varying.length < 2) return null;
  const holder = html("div");
  const draw = () => holder.replaceChildren(heatMap(tuning, down.chosen(), across.chosen(), showTrials));
  const down = menu("rows", varying, varying[0], draw), across = menu("columns", varying, varying[1], draw);
  draw();
  return section("heat", "Heat map", [down, faint("down, and"), across, faint("across")], holder,
    faint("Each cell's best time over the best of all. A blank one was not tried. Click one for its trials."));
}

/** A choice of algorithm is a parameter with names for values. */
const variantParameter = ({ varying }) => varying.find((p) => /algorithm|variant|method/i.test(p.name)) ??
  varying.find((p) => p.named) ?? varying.find((p) => p.levels.length === 2) ?? varying[0];

function variantsSection(tuning) {
  const { varying } = tuning;
  if (!varying.length) return null;
  const holder = html("div");
  const draw = () => {
    const levels = leadingLevels(choice.chosen(), MOST_VARIANTS);
    const columns = levels.map((level) => ({ name: level.value, trial: level.best, tried: level.tried }));
    holder.replaceChildren(html("div", {},
      sideBySide(tuning, columns, [["configs tried", (column) => counted(column.tried)]]),
      leftOut(choice.chosen(), levels)));
  };
  const choice = menu("variants", varying, variantParameter(tuning), draw);
  draw();
  return section("variants", "Variants, each at its own best", choice, holder);
}

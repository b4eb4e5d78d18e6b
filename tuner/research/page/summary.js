// The winner, the final, and the source.

function card(id, title, figure, ...notes) {
  return html("div", { class: "card", id }, faint(title), html("strong", {}, figure), notes);
}

function rateCard(id, title, amount, peak, unit, winner) {
  if (!(amount > 0)) return null;
  const rate = amount / winner.time * 1e6;
  if (!(peak > 0)) return card(id, title, rateText(rate, unit), faint("no measured peak"));
  return card(id, title, `${percent(rate / peak)} of peak`, meter(rate / peak),
    faint(`${rateText(rate, unit, peak)} of ${rateText(peak, unit)}`));
}

function cards(tuning) {
  const { winner, trials, timed } = tuning;
  const failed = trials.length - timed.length;
  const tried = card("tried", "Configs tried", counted(trials.length),
    failed ? html("p", { class: "faint bad" }, `${counted(failed)} failed`) : faint("none failed"));
  if (!winner) return html("div", { class: "cards" }, card("time", "Winner", "none", faint("no config works")), tried);
  const spread = winner.spread === null ? "spread not recorded"
    : `spread ± ${timeText(winner.spread, 2)} (${digits(100 * winner.spread / winner.time, 2)}%)`;
  return html("div", { class: "cards" },
    card("time", tuning.finalists.length || winner.time > tuning.best.time ? "Winner" : "Fastest trial",
      timeText(winner.time), faint(spread)),
    tuning.default && card("speed-up", "Speed-up over the default", ratioText(tuning.default.time / winner.time),
      faint(`the default takes ${timeText(tuning.default.time)}`)),
    tuning.peers.map((peer) => card(null, `Speed against ${peer.name}`, ratioText(peer.time / winner.time),
      faint(`it takes ${timeText(peer.time)}`))),
    tuning.metric(winner, "energy_j") !== null && card("energy", "Energy of a launch",
      metricText("energy_j", tuning.metric(winner, "energy_j")), faint(`at ${metricText("power_w", tuning.metric(winner, "power_w"))}`)),
    rateCard("bandwidth", "Bandwidth", tuning.bytes, tuning.peakBytes, "B", winner),
    rateCard("arithmetic", `Arithmetic ${tuning.arithmetic && `(${tuning.arithmetic})`}`,
      tuning.operations, tuning.peakOperations, "op", winner),
    tried);
}

function winnerSection(tuning) {
  const { winner } = tuning;
  const chips = tuning.parameters.map((p) => {
    const changed = tuning.default !== null && p.of(tuning.default) !== p.of(winner);
    return html("span", { class: changed ? "chip changed" : "chip", title: changed && `default: ${p.of(tuning.default)}` },
      `${p.name}=${p.of(winner)}`);
  });
  const used = tuning.resources.filter((r) => winner[r.key] !== null)
    .map((r) => `${r.name}: ${r.text(winner[r.key])}`);
  return section("winner", "The winning config", faint(used.join(" · ")), html("div", { class: "row" }, chips, tuning.default && faint("Blue differs from the default.")));
}

/** Configs as columns. A value that differs from the fastest column's stands out. */
function sideBySide(tuning, columns, extraRows = []) {
  const timed = columns.filter((column) => column.trial?.time).map((column) => column.trial);
  const best = timed.length ? fastest(timed) : null;
  const line = (name, cell) => html("tr", {}, html("th", {}, name), columns.map(cell));
  const measure = (name, text) => line(name, ({ trial }) => html("td", {}, trial?.time ? text(trial) : ""));
  return table([html("th"), columns.map((column) => html("th", {}, column.name))], [
    line("time", ({ trial }) => trial?.time ? html("td", {}, html("b", {}, timeText(trial.time)))
      : html("td", { class: "bad", title: trial?.message ?? null }, trial?.status ?? "all failed")),
    measure("spread", (trial) => (trial.spread === null ? "" : `± ${timeText(trial.spread, 2)}`)),
    measure("over the fastest", (trial) => ratioText(trial.time / best.time)),
    extraRows.map(([name, text]) => line(name, (column) => html("td", {}, text(column)))),
    tuning.resources.map((r) => measure(r.name, (trial) => (trial[r.key] === null ? "" : r.text(trial[r.key])))),
    tuning.parameters.filter((p) => p.levels.length !== 1).map((p) => line(p.name, ({ trial }) =>
      html("td", { class: trial && best && p.of(trial) !== p.of(best) && "changed" }, trial ? p.of(trial) : ""))),
  ], { class: "sides" });
}

function finalSection(tuning) {
  if (!tuning.finalists.length) return null;
  const time = (trial) => trial.time ?? Number.MAX_VALUE;
  const columns = [...tuning.finalists].sort((a, b) => time(a) - time(b)).map((trial, i) => {
    const roles = [tuning.same(trial, tuning.winner) && "winner", tuning.same(trial, tuning.default) && "default"];
    return { trial, name: roles.filter(Boolean).join(", ") || String(i + 1) };
  });
  return section("final", "The final", faint("compiled as in production, and timed in turns"),
    sideBySide(tuning, columns));
}

function sourceSection(tuning) {
  return tuning.source ? section("source", "The winner's source", null, html("pre", { tabindex: 0 }, tuning.source)) : null;
}

function ptxSection({ ptx, ptxNote }) {
  if (!ptxNote) return null;
  return section("ptx", "The winner's PTX", ptx ? faint(ptxNote) : null, ptx ? html("pre", { tabindex: 0 }, ptx) : faint(ptxNote));
}

// A range: which config serves where, and what is lost.

const MAP_COLUMNS = 83, MAP_ROWS = 40;

/** Neighbouring numbers get hues that are far apart. */
const colourOf = (config) => `hsl(${(config * 137.5 + 210) % 360} 55% ${config % 3 === 1 ? 72 : 58}%)`;
const swatch = (config) => html("span", { class: "swatch", style: `background: ${colourOf(config)}` }, String(config));
const shareOf = (problem) => problem.best_us / problem.time_us;

/** Of a text such as "a*ceil(b/8)/c". */
function quotientAt(text, sizes) {
  let quotient = 1;
  for (const [, sign, rounded, piece, plain] of text.matchAll(/([*/]?)(?:ceil\((.+?)\/(\d+)\)|([^*/]+))/g)) {
    const factor = plain === undefined ? Math.ceil(sizes.get(rounded) / piece) : sizes.get(plain);
    quotient *= sign === "/" ? 1 / factor : factor;
  }
  return quotient;
}

/** The first config of the leaf for these sizes, by name. `aligned` answers every test of a multiple. */
function leafOf(node, sizes, aligned) {
  if (Array.isArray(node)) return node[0];
  const [quotient, below] = node.if.split(" < ");
  const holds = below === undefined ? aligned : quotientAt(quotient, sizes) < Number(below);
  return leafOf(holds ? node.then : node.else, sizes, aligned);
}

function sizeAxis({ low, high }) {
  const from = Math.log10(low), span = Math.max(Math.log10(high) - from, 0.01), ticks = [];
  for (let power = Math.ceil(from); power <= from + span; power += Math.ceil(span / 8)) ticks.push(10 ** power);
  return {
    ticks: ticks.length > 1 ? ticks : [low, high],
    text: (size) => (size < 1e5 ? counted(size) : size.toExponential(0).replace("+", "")),
    share: (size) => (Math.log10(size) - from) / span, at: (share) => 10 ** (from + share * span),
  };
}

function problemMark(outcome, problem, cx, cy) {
  const sizes = outcome.range.sizes.map(({ name }, i) => `${name}=${problem.sizes[i]}`).join(" ");
  const share = problem.time_us === null ? "not timed" : `${shareOf(problem).toFixed(3)} of the best`;
  const loss = problem.time_us === null ? 0 : 1 - shareOf(problem);
  return svg("circle", { class: "problem", cx, cy, r: 2.5 + 25 * Math.min(loss, 0.3), fill: colourOf(problem.config) },
    svg("title", {}, `${sizes}: config ${problem.config}, ${share}`));
}

function rangeMap(outcome, across, up, aligned) {
  const { sizes, selector } = outcome.range;
  const axes = [sizeAxis(across), across === up ? { ticks: [], share: () => 0.5 } : sizeAxis(up)];
  const at = new Map(sizes.map(({ name, low, high }) => [name, Math.sqrt(low * high)]));
  const width = (PLOT.right - PLOT.left) / MAP_COLUMNS, height = (PLOT.bottom - PLOT.top) / MAP_ROWS;
  const cells = outcome.range.configs.map(() => "");
  for (let row = 0; row < MAP_ROWS; ++row) {
    for (let column = 0; column < MAP_COLUMNS; ++column) {
      if (across !== up) at.set(up.name, axes[1].at((row + 0.5) / MAP_ROWS));
      at.set(across.name, axes[0].at((column + 0.5) / MAP_COLUMNS));
      cells[leafOf(selector, at, aligned)] +=
        `M${PLOT.left + column * width} ${PLOT.bottom - row * height}h${width}v${-height}h${-width}z`;
    }
  }
  const size = (problem, bounds) => problem.sizes[sizes.indexOf(bounds)];
  return plot(across === up ? across.name : `${across.name} across, ${up.name} up`, ...axes, (x, y) => [
    cells.map((d, config) => d && svg("path", { class: "region", d, fill: colourOf(config) }, svg("title", {}, `config ${config}`))).filter(Boolean),
    outcome.problems.map((problem) => problemMark(outcome, problem, x(size(problem, across)), y(size(problem, up)))),
  ]);
}

function mapSection(outcome) {
  const { sizes } = outcome.range, holder = html("div");
  const kinds = [{ name: "round sizes", aligned: true }, { name: "odd sizes", aligned: false }];
  const draw = () => holder.replaceChildren(rangeMap(outcome, across.chosen(), up.chosen(), kind.chosen().aligned));
  const across = menu("across", sizes, sizes[0], draw), up = menu("up", sizes, sizes[1] ?? sizes[0], draw);
  const kind = menu("alignment", kinds, kinds[0], draw);
  draw();
  return section("map", "Which config serves where", [sizes.length > 1 && [across, faint("across, and"), up, faint("up")], kind],
    holder, faint("Each dot is a problem that was timed, in the colour of its config. A larger one loses more. ",
      sizes.length > 2 && "The regions are for the middle of every other size."));
}

function lossSection(outcome) {
  const timed = outcome.problems.filter((problem) => problem.time_us !== null).sort((a, b) => shareOf(a) - shareOf(b));
  if (!timed.length) return null;
  const up = linearAxis(Math.min(shareOf(timed[0]), 0.9), 1, percent, false);
  const chart = plot("problems, the worst first", linearAxis(0, timed.length + 1, counted), up,
    (x, y) => timed.map((problem, i) => problemMark(outcome, problem, x(i + 1), y(shareOf(problem)))));
  return section("losses", "What is lost", null, chart,
    faint("The speed of each problem's config, over the best that was seen there. The selector was fitted to these."));
}

function configsSection(outcome) {
  const { configs } = outcome.range, names = Object.keys(configs[0].config);
  const rows = configs.map(({ config }, i) => {
    const served = outcome.problems.filter((problem) => problem.config === i);
    const shares = served.filter((problem) => problem.time_us !== null).map(shareOf);
    const cells = [...names.map((name) => String(config[name])), counted(served.length),
      shares.length ? percent(Math.min(...shares)) : ""];
    return html("tr", {}, html("td", {}, swatch(i)), cells.map((text) => html("td", {}, text)));
  });
  return section("configs", "Configs", null,
    table(["", ...names, "problems", "worst"].map((text) => html("th", {}, text)), rows));
}

function rangeSections(outcome) {
  const { configs, held_out: held, found } = outcome.range;
  return [
    html("div", { class: "cards" },
      card("count", "Configs", counted(configs.length),
        faint(`from ${counted(found.trials)} trials on ${counted(outcome.problems.length)} problems`)),
      held ? [
        card("mean", "Held out, mean", held.mean.toFixed(3), faint(`of the best speed known, on ${counted(held.problems)} problems`)),
        card("worst", "Held out, worst", held.worst.toFixed(3), faint("of the best speed known")),
      ] : null),
    pair(mapSection(outcome), lossSection(outcome)),
    configsSection(outcome),
  ];
}

// Puts the page together.

const problemText = (data) => data.problem.replace(/,(?=\w+=)/g, " ");

function themeButton() {
  const classes = document.documentElement.classList;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => classes.toggle("dark", system.matches);
  system.addEventListener("change", follow);
  follow();
  return html("button", { id: "theme", click: () => classes.toggle("dark") }, "Light / dark");
}

const pair = (...parts) => parts.some(Boolean) && html("div", { class: "pair" }, parts);

function tuningPage(data, theme) {
  const title = html("div", { class: "grow" }, html("h1", {}, data.workload, " ", html("span", {}, problemText(data))),
    faint([data.device, ...data.details].filter(Boolean).join(" · ")));
  document.title = `${data.workload} ${problemText(data)} · hone`;
  return html("div", { id: "tuning" }, html("header", { class: "row" }, title, theme),
    data.outcome ? rangeSections(data.outcome) : searchSections(data));
}

function searchSections(data) {
  const tuning = unpack(data), trials = trialsSection(tuning), timed = tuning.timed.length > 0;
  return [
    cards(tuning),
    tuning.winner && [winnerSection(tuning), pair(whySection(tuning), rooflineChart(tuning)), frontSection(tuning)],
    timed && [
      pair(progressChart(tuning), distributionChart(tuning)),
      pair(heatSection(tuning, trials.show), resourceChart(tuning)),
      effectsSection(tuning),
    ],
    html("div", { class: "wrapping" }, timed && variantsSection(tuning), finalSection(tuning)),
    trials, failuresSection(tuning), sourceSection(tuning), ptxSection(tuning),
  ];
}

function overview(tunings, open) {
  const time = (row) => row?.[3];
  const rows = tunings.map((data, i) => html("tr", {},
    html("td", {}, html("button", { class: "changed", click: () => open(i) }, `${data.workload} ${problemText(data)}`)),
    [
      data.device, data.details.join(" · "), counted(data.outcome?.range.found.trials ?? data.trials.length),
      data.outcome ? `${data.outcome.range.configs.length} configs` : data.winner ? timeText(time(data.winner)) : "none",
      data.winner && data.default ? ratioText(time(data.default) / time(data.winner)) : "",
    ].map((text) => html("td", {}, text))));
  const headings = ["problem", "device", "conditions", "tried", "winner", "speed-up"].map((text) => html("th", {}, text));
  return section("overview", `${tunings.length} tunings`, faint("click one to open it"), table(headings, rows));
}

{
  const tunings = JSON.parse(document.getElementById("data").textContent);
  const theme = themeButton();
  const list = tunings.length > 1 ? [overview(tunings, open)] : [];
  const holder = html("div");
  document.querySelector("main").append(...list, holder);
  function open(chosen) {
    list[0]?.querySelectorAll("tbody tr").forEach((row, i) => row.classList.toggle("chosen", i === chosen));
    holder.replaceChildren(tuningPage(tunings[chosen], theme));
  }
  open(0);
}

// Elements and formats. Text enters the page through text nodes and attributes alone.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== false) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (...text) => html("p", { class: "faint" }, text);

function section(id, title, controls, ...content) {
  const heading = html("div", { class: "row" }, html("h2", {}, title), controls);
  return html("section", { id }, heading, content);
}

function meter(share, kind = "") {
  const width = `width: ${100 * Math.min(1, share)}%`;
  return html("div", { class: `meter ${kind}` }, html("div", { style: width }));
}

function table(headings, rows, attributes = {}) {
  const head = html("thead", {}, html("tr", {}, headings));
  return html("div", { class: "scroll" }, html("table", attributes, head, html("tbody", {}, rows)));
}

/** A menu of things with names. Its `chosen()` is one of them. */
function menu(label, items, first, change) {
  const node = html("select", { "aria-label": label, change },
    items.map((item) => html("option", { selected: item === first ? "" : null }, item.name)));
  return Object.assign(node, { chosen: () => items[node.selectedIndex] });
}

const digits = (value, count) => String(Number(value.toPrecision(count)));
const counted = (value) => value.toLocaleString("en-US");
const percent = (share) => `${(100 * share).toFixed(0)}%`;
const ratioText = (ratio) => `${ratio < 100 ? ratio.toFixed(ratio < 10 ? 2 : 1) : ratio.toFixed(0)}×`;
const bytesText = (bytes) => (bytes < 1024 ? `${bytes} B` : `${digits(bytes / 1024, 3)} KiB`);

function timeText(us, precision = 4) {
  const [unit, scale] = us < 1e3 ? ["µs", 1] : us < 1e6 ? ["ms", 1e3] : ["s", 1e6];
  const value = us / scale;
  return `${precision < 4 || value >= 1e3 ? digits(value, precision) : value.toPrecision(4)} ${unit}`;
}

/** With the prefix that suits the rate `like`. */
function rateText(perSecond, unit, like = perSecond) {
  const [prefix, scale] = like < 1e9 ? ["M", 1e6] : like < 1e13 ? ["G", 1e9] : ["T", 1e12];
  return `${digits(perSecond / scale, perSecond / scale < 1e3 ? 3 : 4)} ${prefix}${unit}/s`;
}

/** With the unit that the end of its name stands for. */
function metricText(name, value) {
  if (value === null) return "";
  const scaled = (unit, steps) => {
    const [prefix, scale] = steps.findLast(([, size]) => Math.abs(value) >= size) ?? steps[0];
    return `${digits(value / scale, 3)} ${prefix}${unit}`.trim();
  };
  const large = [["", 1], ["k", 1e3], ["M", 1e6], ["G", 1e9]];
  if (name === "time_us") return timeText(value);
  if (name === "throttled") return value ? "yes" : "no";
  if (name.endsWith("_pct")) return `${value.toFixed(value < 10 ? 1 : 0)}%`;
  if (name.endsWith("_j")) return scaled("J", [["µ", 1e-6], ["m", 1e-3], ["", 1]]);
  if (name.endsWith("_w")) return scaled("W", [["", 1]]);
  if (name.endsWith("_bytes")) return scaled("B", large);
  return Math.abs(value) >= 1e4 ? scaled("", large) : value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential(1) : digits(value, 4);
}

// The search box, and the chart and table of those chosen. `search_data` in horses.py describes the data.
// Names reach the page only as text nodes.
"use strict";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"];
const WIDTH = 440, HEIGHT = 250, LEFT = 44, RIGHT = 20, TOP = 10, BOTTOM = 24, MOST_FOUND = 12, DAY = 864e5;
const part = name => document.getElementById(`lookup-${name}`);
const fold = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const isoDate = day => new Date(Math.round(day) * DAY).toISOString().slice(0, 10);
const figure = (value, digits) =>
  value?.toLocaleString("en", {minimumFractionDigits: digits, maximumFractionDigits: digits}).replace("-", "−") ?? "–";

let everyone, columns, chosen = [];

// The data are read at the first search, so that the page opens at once.
function load() {
  let end = 0;
  everyone ??= JSON.parse(part("rows").textContent).map(([name, id, length, rank, runs, last, ...now]) => ({
    label: id ? `${name} (${id})` : name, key: fold(`${name} ${id}`), exact: fold(name),
    start: end, end: end += length, rank, runs, last, now,
  }));
  columns ??= JSON.parse(part("histories").textContent).map(({low, step, codes}) => {
    const bytes = atob(codes);
    return row => {
      const code = bytes.charCodeAt(2 * row) + 256 * bytes.charCodeAt(2 * row + 1);
      return code ? low + (code - 1) * step : null;
    };
  });
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(part("chart").namespaceURI, tag), attributes, children);

function button(text, attributes, action) {
  const node = html("button", {type: "button", ...attributes}, html("bdi", {}, text));
  node.addEventListener("click", action);
  return node;
}

function search() {
  load();
  const query = fold(part("box").value).trim(), words = query.split(/\s+/);
  const found = query ? everyone.filter(one => words.every(word => one.key.includes(word))) : [];
  found.sort((a, b) => (b.exact === query) - (a.exact === query));
  part("found").replaceChildren(...found.slice(0, MOST_FOUND).map(one => button(one.label, {}, () => choose(one))));
  part("status").textContent = !query ? "" : !found.length ? "No such name." :
    found.length > MOST_FOUND ? `The first ${MOST_FOUND} of ${figure(found.length, 0)} are shown.` : "";
}

function choose(one) {
  part("box").value = "";
  part("box").focus();
  search();
  if (!chosen.includes(one)) show([...chosen, one].slice(-COLOURS.length));
}

function show(those) {
  chosen = those;
  part("shown").hidden = !chosen.length;
  part("shown").querySelector("tbody").replaceChildren(...chosen.map((one, at) => html("tr", {},
    html("th", {scope: "row", class: "name"},
      html("b", {class: "place", style: `color: ${COLOURS[at]}`}, letter(at)), " ", html("bdi", {}, one.label), " ",
      button("×", {"aria-label": `Remove ${one.label}`}, () => show(chosen.filter(other => other !== one)))),
    ...[figure(one.rank, 0), ...one.now.map(value => figure(value, 2)), figure(one.runs, 0),
      one.last === null ? "–" : isoDate(one.last)].map(text => html("td", {}, text)))));
  draw();
}

const letter = at => "ABCDE"[at];

function history(one) {
  const day = columns[0], rating = columns[part("rating").selectedIndex + 1];
  const rows = Array.from({length: one.end - one.start}, (_, at) => one.start + at);
  return rows.map(row => [day(row), rating(row)]).filter(([, value]) => value !== null);
}

function range(values, least) {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  const margin = (high - low) / 25 || least;
  return [low - margin, high + margin];
}

// Return the multiples of a step between two values, with the first of `steps` that gives at most five.
function multiples(low, high, steps) {
  const step = steps.find(each => (high - low) / each <= 5) ?? steps.at(-1), first = Math.ceil(low / step);
  return [Array.from({length: Math.floor(high / step) - first + 1}, (_, at) => (first + at) * step), step];
}

function ratingTicks(low, high) {
  const power = Math.floor(Math.log10((high - low) / 5));
  const [values, step] = multiples(low, high, [1, 2, 5, 10].map(each => each * 10 ** power));
  return values.map(value => [value, figure(value + 0, Math.min(Math.max(-Math.floor(Math.log10(step)), 0), 8))]);
}

function dateTicks(low, high) {
  if (high - low < 90) return multiples(low, high, [1, 2, 7, 21])[0].map(day => [day, isoDate(day)]);
  const [first, last] = [low, high].map(day => new Date(day * DAY)).map(at => 12 * at.getUTCFullYear() + at.getUTCMonth());
  const [months, step] = multiples(first + 1, last, [1, 3, 6, 12, 24, 60, 120, 600]);
  return months.map(month => Date.UTC(Math.floor(month / 12), month % 12) / DAY)
    .map(day => [day, isoDate(day).slice(0, step < 12 ? 7 : 4)]);
}

function draw() {
  const lines = chosen.map(history), points = lines.flat(), chart = part("chart");
  chart.setAttribute("viewBox", `0 0 ${WIDTH} ${points.length ? HEIGHT : 0}`);
  part("drawn").textContent = part("rating").value;
  part("empty").hidden = lines.every(line => line.length);
  chart.replaceChildren();
  if (!points.length) return;
  const [first, last] = range(points.map(([day]) => day), 2), [low, high] = range(points.map(([, value]) => value), 1);
  const x = day => LEFT + (WIDTH - LEFT - RIGHT) * (day - first) / (last - first);
  const y = value => TOP + (HEIGHT - TOP - BOTTOM) * (high - value) / (high - low);
  for (const [value, text] of ratingTicks(low, high)) chart.append(
    svg("line", {x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value)}),
    svg("text", {x: LEFT - 5, y: y(value) + 4, "text-anchor": "end"}, text));
  for (const [day, text] of dateTicks(first, last)) chart.append(
    svg("line", {x1: x(day), x2: x(day), y1: TOP, y2: HEIGHT - BOTTOM + 4}),
    svg("text", {x: Math.min(x(day), WIDTH - 3.5 * text.length), y: HEIGHT - 6, "text-anchor": "middle"}, text));
  lines.forEach((line, at) => line.length && chart.append(svg("g", {fill: COLOURS[at]},
    svg("polyline", {points: line.map(([day, value]) => [x(day), y(value)]).join(" "), stroke: COLOURS[at], fill: "none"}),
    ...line.map(([day, value]) => svg("circle", {cx: x(day), cy: y(value), r: line.length > 60 ? 1 : 2.5},
      svg("title", {}, `${chosen[at].label}, ${isoDate(day)}: ${Number(value.toPrecision(4))}`))),
    svg("text", {x: x(line.at(-1)[0]) + 5, y: y(line.at(-1)[1]) + 4, "font-weight": "bold"}, letter(at)))));
}

part("box").addEventListener("input", search);
part("box").addEventListener("keydown", event => event.key === "Enter" && !event.isComposing && part("found").firstChild?.click());
part("rating").addEventListener("change", draw);

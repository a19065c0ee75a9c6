// The search box, and the chart and table of those chosen. lookup.py describes the data.
// Names reach the page only as text nodes.
"use strict";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"];
const LETTERS = "ABCDE";  // one for each colour
const MOST_FOUND = 12;
const MOST_TICKS = 5;
const DAY = 864e5;  // in milliseconds
const MISSING = "–";

// The chart's size and margins.
const WIDTH = 440;
const HEIGHT = 250;
const LEFT = 44;
const RIGHT = 20;
const TOP = 10;
const BOTTOM = 24;

let everyone;
let columns;  // the day, and then each rating, as a function of a row of the histories
let chosen = [];

// Text and elements.

function part(name) {
  return document.getElementById(`lookup-${name}`);
}

// Drop case and accents, so that a search ignores them.
function fold(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function isoDate(day) {
  return new Date(Math.round(day) * DAY).toISOString().slice(0, 10);
}

function figure(value, digits) {
  if (value === null) return MISSING;
  const style = {minimumFractionDigits: digits, maximumFractionDigits: digits};
  return value.toLocaleString("en", style).replace("-", "−");
}

function span(low, high, digits) {
  return low === null ? MISSING : `${figure(low, digits)} to ${figure(high, digits)}`;
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS(part("chart").namespaceURI, tag);
  return filled(node, attributes, children);
}

function button(text, attributes, action) {
  const node = html("button", {type: "button", ...attributes}, html("bdi", {}, text));
  node.addEventListener("click", action);
  return node;
}

// The data, which are read at the first search, so that the page opens at once.

function readCompetitors() {
  const rows = JSON.parse(part("rows").textContent);
  const competitors = [];
  let start = 0;
  for (const [name, id, length, rank, entries, lastDay, ...figures] of rows) {
    const [ratingLow, ratingHigh, rankLow, rankHigh, ...ratings] = figures;
    const intervals = [span(ratingLow, ratingHigh, 2), span(rankLow, rankHigh, 0)];
    const label = id ? `${name} (${id})` : name;
    const key = fold(`${name} ${id}`);
    const end = start + length;
    const record = {rank, entries, lastDay, ratings, intervals};
    competitors.push({label, key, exact: fold(name), start, end, ...record});
    start = end;
  }
  return competitors;
}

function unpack({low, step, codes}) {
  const bytes = atob(codes);
  return row => {
    const code = bytes.charCodeAt(2 * row) + 256 * bytes.charCodeAt(2 * row + 1);
    return code ? low + (code - 1) * step : null;
  };
}

function load() {
  everyone ??= readCompetitors();
  columns ??= JSON.parse(part("histories").textContent).map(unpack);
}

// Return a competitor's days and values of the rating that is selected.
function pointsOf(competitor) {
  const dayAt = columns[0];
  const valueAt = columns[part("rating").selectedIndex + 1];
  const points = [];
  for (let row = competitor.start; row < competitor.end; row++) {
    const value = valueAt(row);
    if (value !== null) points.push({day: dayAt(row), value});
  }
  return points;
}

// The search box.

// List those whose name or id has every word of the query. An exact match comes first.
function find(query) {
  if (!query) return [];
  const words = query.split(/\s+/);
  const found = everyone.filter(competitor => words.every(word => competitor.key.includes(word)));
  return found.sort((first, second) => (second.exact === query) - (first.exact === query));
}

function statusText(query, count) {
  if (query && !count) return "No such name.";
  if (count > MOST_FOUND) return `The first ${MOST_FOUND} of ${figure(count, 0)} are shown.`;
  return "";
}

function search() {
  load();
  const query = fold(part("box").value).trim();
  const found = find(query);
  const shown = found.slice(0, MOST_FOUND);
  const buttons = shown.map(competitor => button(competitor.label, {}, () => choose(competitor)));
  part("found").replaceChildren(...buttons);
  part("status").textContent = statusText(query, found.length);
}

function chooseFirstOnEnter(event) {
  if (event.key === "Enter" && !event.isComposing) part("found").firstChild?.click();
}

function choose(competitor) {
  part("box").value = "";
  part("box").focus();
  search();
  if (chosen.includes(competitor)) return;
  chosen = [...chosen, competitor].slice(-COLOURS.length);
  show();
}

function remove(competitor) {
  chosen = chosen.filter(other => other !== competitor);
  show();
}

// The table.

function tableRow(competitor, index) {
  const {label, rank, ratings, intervals, entries, lastDay} = competitor;
  const letter = html("b", {class: "place", style: `color: ${COLOURS[index]}`}, LETTERS[index]);
  const name = html("bdi", {}, label);
  const cross = button("×", {"aria-label": `Remove ${label}`}, () => remove(competitor));
  const head = html("th", {scope: "row", class: "name"}, letter, " ", name, " ", cross);
  const texts = [
    figure(rank, 0),
    ...ratings.map(value => figure(value, 2)),
    ...intervals,
    figure(entries, 0),
    lastDay === null ? MISSING : isoDate(lastDay),
  ];
  const cells = texts.map(text => html("td", {}, text));
  return html("tr", {}, head, ...cells);
}

function show() {
  part("shown").hidden = !chosen.length;
  part("shown").querySelector("tbody").replaceChildren(...chosen.map(tableRow));
  draw();
}

// The chart.

// Return limits a little beyond the values, or `margin` beyond them if they are all equal.
function limits(values, margin) {
  const low = values.reduce((least, value) => Math.min(least, value));
  const high = values.reduce((most, value) => Math.max(most, value));
  const beyond = (high - low) / 25 || margin;
  return [low - beyond, high + beyond];
}

// Choose the first of `steps` that gives few enough ticks between two values.
function tickStep(low, high, steps) {
  return steps.find(step => (high - low) / step <= MOST_TICKS) ?? steps.at(-1);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  const last = Math.floor(high / step);
  return Array.from({length: last - first + 1}, (_, index) => (first + index) * step);
}

function ratingTicks(low, high) {
  const power = Math.floor(Math.log10((high - low) / MOST_TICKS));
  const steps = [1, 2, 5, 10].map(step => step * 10 ** power);
  const step = tickStep(low, high, steps);
  const decimals = -Math.floor(Math.log10(step));
  const digits = Math.min(Math.max(decimals, 0), 8);
  // Adding 0 turns −0 into 0.
  return multiples(low, high, step).map(value => [value, figure(value + 0, digits)]);
}

function monthNumber(day) {
  const date = new Date(day * DAY);
  return 12 * date.getUTCFullYear() + date.getUTCMonth();
}

function dateTicks(firstDay, lastDay) {
  if (lastDay - firstDay < 90) {
    const step = tickStep(firstDay, lastDay, [1, 2, 7, 21]);
    return multiples(firstDay, lastDay, step).map(day => [day, isoDate(day)]);
  }
  const firstMonth = monthNumber(firstDay) + 1;
  const lastMonth = monthNumber(lastDay);
  const step = tickStep(firstMonth, lastMonth, [1, 3, 6, 12, 24, 60, 120, 600]);
  const labelLength = step < 12 ? "YYYY-MM".length : "YYYY".length;
  return multiples(firstMonth, lastMonth, step).map(month => {
    const day = Date.UTC(Math.floor(month / 12), month % 12) / DAY;
    return [day, isoDate(day).slice(0, labelLength)];
  });
}

// Draw the grid for some points. Return the functions that place a day and a value on it.
function drawGrid(chart, points) {
  const [firstDay, lastDay] = limits(points.map(point => point.day), 2);
  const [low, high] = limits(points.map(point => point.value), 1);
  const x = day => LEFT + (WIDTH - LEFT - RIGHT) * (day - firstDay) / (lastDay - firstDay);
  const y = value => TOP + (HEIGHT - TOP - BOTTOM) * (high - value) / (high - low);
  for (const [value, text] of ratingTicks(low, high)) {
    chart.append(svg("line", {x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value)}));
    chart.append(svg("text", {x: LEFT - 5, y: y(value) + 4, "text-anchor": "end"}, text));
  }
  for (const [day, text] of dateTicks(firstDay, lastDay)) {
    const middle = Math.min(x(day), WIDTH - 3.5 * text.length);  // so that it is not cut off
    chart.append(svg("line", {x1: x(day), x2: x(day), y1: TOP, y2: HEIGHT - BOTTOM + 4}));
    chart.append(svg("text", {x: middle, y: HEIGHT - 6, "text-anchor": "middle"}, text));
  }
  return {x, y};
}

function drawLine(chart, points, index, {x, y}) {
  const colour = COLOURS[index];
  const corners = points.map(({day, value}) => `${x(day)},${y(value)}`);
  const line = svg("polyline", {points: corners.join(" "), stroke: colour, fill: "none"});
  const radius = points.length > 60 ? 1 : 2.5;
  const marks = points.map(({day, value}) => {
    const tip = `${chosen[index].label}, ${isoDate(day)}: ${Number(value.toPrecision(4))}`;
    return svg("circle", {cx: x(day), cy: y(value), r: radius}, svg("title", {}, tip));
  });
  const end = points.at(-1);
  const beside = {x: x(end.day) + 5, y: y(end.value) + 4, "font-weight": "bold"};
  const letter = svg("text", beside, LETTERS[index]);
  chart.append(svg("g", {fill: colour}, line, ...marks, letter));
}

function draw() {
  const lines = chosen.map(pointsOf);
  const allPoints = lines.flat();
  part("drawn").textContent = part("rating").value;
  part("empty").hidden = lines.every(points => points.length);

  const chart = part("chart");
  chart.setAttribute("viewBox", `0 0 ${WIDTH} ${allPoints.length ? HEIGHT : 0}`);
  chart.replaceChildren();
  if (!allPoints.length) return;
  const scales = drawGrid(chart, allPoints);
  for (const [index, points] of lines.entries()) {
    if (points.length) drawLine(chart, points, index, scales);
  }
}

part("box").addEventListener("input", search);
part("box").addEventListener("keydown", chooseFirstOnEnter);
part("rating").addEventListener("change", draw);

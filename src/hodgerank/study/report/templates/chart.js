// Draw competitors' ratings over time. The lines follow the rule of trends.py.

// The chart's size and margins.
const WIDTH = 400;
const HEIGHT = 250;
const LEFT = 44;
const RIGHT = 24;
const TOP = 10;
const BOTTOM = 24;
const LETTER_HEIGHT = 15;
const MOST_TICKS = 6;

function svg(tag, attributes, ...children) {
  const node = document.createElementNS(document.querySelector("svg").namespaceURI, tag);
  return filled(node, attributes, children);
}

// The scales.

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
  return multiples(low, high, step).map(value => [value, figure(value, digits)]);
}

function monthNumber(day) {
  const date = new Date(day * DAY);
  return 12 * date.getUTCFullYear() + date.getUTCMonth();
}

function shortDate(day) {
  const style = {day: "numeric", month: "short", timeZone: "UTC"};
  return new Date(day * DAY).toLocaleDateString("en-GB", style);
}

function dateTicks(firstDay, lastDay) {
  if (lastDay - firstDay < 90) {
    const step = tickStep(firstDay, lastDay, [1, 2, 7, 21]);
    return multiples(firstDay, lastDay, step).map(day => [day, shortDate(day)]);
  }
  const firstMonth = monthNumber(firstDay) + 1;
  const lastMonth = monthNumber(lastDay);
  const step = tickStep(firstMonth, lastMonth, [1, 3, 6, 12, 24, 60, 120, 240, 600]);
  const labelLength = step < 12 ? "YYYY-MM".length : "YYYY".length;
  return multiples(firstMonth, lastMonth, step).map(month => {
    const day = Date.UTC(Math.floor(month / 12), month % 12) / DAY;
    return [day, isoDate(day).slice(0, labelLength)];
  });
}

// Draw the grid for some points. Return what places a day and a value on it, and its span.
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
    chart.append(svg("line", {x1: x(day), x2: x(day), y1: TOP, y2: HEIGHT - BOTTOM + 4}));
    chart.append(svg("text", {x: x(day), y: HEIGHT - 6, "text-anchor": "middle"}, text));
  }
  return {x, y, days: lastDay - firstDay};
}

// The lines.

// Split points into runs, which end wherever `breaks(point, run)` says so.
function runsOf(points, breaks) {
  const runs = [];
  for (const point of points) {
    if (!runs.length || breaks(point, runs.at(-1))) runs.push([]);
    runs.at(-1).push(point);
  }
  return runs;
}

function meanPoint(points) {
  const mean = key => points.reduce((sum, point) => sum + point[key], 0) / points.length;
  return {day: mean("day"), value: mean("value")};
}

// Split points at each long break, and average those that are in the same stretch of days.
function spells(points, longestBreak, stretchDays) {
  const unbroken = runsOf(points, (point, run) => point.day - run.at(-1).day > longestBreak);
  return unbroken.map(spell => {
    const stretch = point => Math.floor((point.day - spell[0].day) / stretchDays);
    return runsOf(spell, (point, run) => stretch(point) !== stretch(run[0])).map(meanPoint);
  });
}

// Draw a dot for each entry, a line for each spell of them, and a ring for the rating now.
function drawSeries({label, colour, past, now}, {x, y, days}, layout) {
  const path = (points, kind) => {
    const corners = points.map(({day, value}) => `${x(day)},${y(value)}`);
    return svg("polyline", {points: corners.join(" "), class: kind});
  };
  const mark = ({day, value}, kind, radius) => {
    const tip = svg("title", {}, `${label}, ${isoDate(day)}: ${figure(value, layout.digits)}`);
    return svg("circle", {cx: x(day), cy: y(value), r: radius, class: kind}, tip);
  };
  const lines = spells(past, layout.longestBreak, days / layout.stretches);
  const isCrowded = past.length > 2 * layout.stretches;
  const group = svg("g", {color: colour});
  group.append(...past.map(point => isCrowded ? mark(point, "faint", 1) : mark(point, "entry", 2)));
  group.append(...lines.map(line => path(line, "spell")));
  if (now && past.length && now.day - past.at(-1).day <= layout.longestBreak) {
    group.append(path([lines.at(-1).at(-1), now], "to-now"));
  }
  if (now) group.append(mark(now, "now", 3.5));
  return group;
}

// Put each series' letter in the right margin, level with its end unless another is there.
function drawLetters(series, {y}) {
  const ends = series.map(each => ({...each, top: y((each.now ?? each.past.at(-1)).value) + 4}));
  ends.sort((first, second) => first.top - second.top);
  let above = -Infinity;
  return ends.map(({letter, colour, top}, place) => {
    const lowest = HEIGHT - BOTTOM - LETTER_HEIGHT * (ends.length - 1 - place);
    above = Math.min(Math.max(top, above + LETTER_HEIGHT), lowest);
    return svg("text", {x: WIDTH - RIGHT + 4, y: above, fill: colour, class: "letter"}, letter);
  });
}

// A series has a `label`, a `letter`, a `colour`, its `past` points, and its point `now` or null.
function drawChart(chart, allSeries, layout) {
  const series = allSeries.filter(({past, now}) => past.length || now);
  chart.setAttribute("viewBox", `0 0 ${WIDTH} ${series.length ? HEIGHT : 0}`);
  chart.replaceChildren();
  if (!series.length) return;
  const scales = drawGrid(chart, series.flatMap(({past, now}) => now ? [...past, now] : past));
  chart.append(...series.map(each => drawSeries(each, scales, layout)));
  chart.append(...drawLetters(series, scales));
}

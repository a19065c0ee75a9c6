// The search box, the whole ranking, and those chosen from either. lookup.py describes the data.

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"];
const LETTERS = "ABCDE";  // one for each colour
const MOST_FOUND = 12;
const FIRST_RANKED = 50;  // rows of the ranking. Each request for more doubles them

let layout;
let everyone;
let columns;  // the day, and then each rating, as a function of a row of the histories
let chosen = [];

function part(name) {
  return document.getElementById(`lookup-${name}`);
}

// The data, which are read when first needed, so that the page opens at once.

function readCompetitors() {
  const rows = JSON.parse(part("rows").textContent);
  const competitors = [];
  let start = 0;
  for (const [name, id, length, rank, group, career, entries, lastDay, ...figures] of rows) {
    const label = id ? `${name} (${id})` : name;
    const end = start + length;
    const intervals = figures.slice(0, 4);
    const record = {rank, group, career, entries, lastDay, intervals, ratings: figures.slice(4)};
    competitors.push({label, keys: searchKeys(name, id), start, end, ...record});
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
  layout ??= JSON.parse(part("layout").textContent);
  everyone ??= readCompetitors();
  columns ??= JSON.parse(part("histories").textContent).map(unpack);
}

// The search box.

function find(query) {
  const words = wordsOf(query);
  if (!words.length) return {found: [], status: ""};
  const found = holders(everyone, words);
  if (found.length > MOST_FOUND) {
    return {found, status: `The first ${MOST_FOUND} of ${figure(found.length, 0)} are shown.`};
  }
  if (found.length) return {found, status: ""};
  const near = nearest(everyone, words);
  if (near.length) return {found: near, status: "Nobody is spelt that way. The nearest are:"};
  return {found: [], status: part("status").dataset.none};
}

function nameButton(competitor, attributes) {
  return button(html("bdi", {}, competitor.label), attributes, () => choose(competitor));
}

function search() {
  load();
  const {found, status} = find(part("box").value);
  part("found").replaceChildren(...found.slice(0, MOST_FOUND).map(each => nameButton(each, {})));
  part("status").textContent = status;
}

function chooseFirstOnEnter(event) {
  if (event.key === "Enter" && !event.isComposing) part("found").firstChild?.click();
}

function choose(competitor) {
  if (part("box").value) part("box").focus();
  part("box").value = "";
  search();
  if (!chosen.includes(competitor)) chosen = [...chosen, competitor].slice(-COLOURS.length);
  show();
  part("shown").scrollIntoView({block: "nearest"});
}

function remove(competitor) {
  chosen = chosen.filter(other => other !== competitor);
  show();
}

// The tables, whose heads are in standings.html.

function tableRow(competitor, ...name) {
  const {rank, group, ratings, intervals, career, entries, lastDay} = competitor;
  const [ratingLow, ratingHigh, rankLow, rankHigh] = intervals;
  const [lead, ...others] = ratings.map((value, place) => figure(value, layout.decimals[place]));
  const texts = [
    ...layout.severalGroups ? [figure(group, 0)] : [],
    lead,
    span(ratingLow, ratingHigh, layout.decimals[0]),
    span(rankLow, rankHigh, 0),
    ...others,
    figure(career, 0),
    figure(entries, 0),
    lastDay === null ? MISSING : isoDate(lastDay),
  ];
  const head = html("th", {scope: "row", class: "name"}, ...name);
  const cells = texts.map(text => html("td", {}, text));
  return html("tr", {}, html("td", {}, figure(rank, 0)), head, ...cells);
}

function chosenRow(competitor, index) {
  const letter = html("b", {style: `color: ${COLOURS[index]}`}, LETTERS[index]);
  const cross = button("×", {"aria-label": `Remove ${competitor.label}`}, () => remove(competitor));
  return tableRow(competitor, letter, " ", html("bdi", {}, competitor.label), " ", cross);
}

function show() {
  part("shown").hidden = !chosen.length;
  part("shown").querySelector("tbody").replaceChildren(...chosen.map(chosenRow));
  draw();
}

function rankMore() {
  load();
  const ranked = everyone.filter(competitor => competitor.rank !== null);
  const body = part("ranking").querySelector("tbody");
  const count = body.rows.length;
  for (const competitor of ranked.slice(count, Math.max(2 * count, FIRST_RANKED))) {
    body.append(tableRow(competitor, nameButton(competitor, {class: "link"})));
  }
  part("more").hidden = body.rows.length === ranked.length;
}

// The chart.

// Return a competitor's days and values of one rating.
function pointsOf(competitor, rating) {
  const dayAt = columns[0];
  const valueAt = columns[rating + 1];
  const points = [];
  for (let row = competitor.start; row < competitor.end; row++) {
    const value = valueAt(row);
    if (value !== null) points.push({day: Math.round(dayAt(row)), value});
  }
  return points;
}

function draw() {
  load();
  const rating = part("rating").selectedIndex;
  const series = chosen.map((competitor, index) => {
    const value = competitor.ratings[rating];
    return {
      label: competitor.label,
      letter: LETTERS[index],
      colour: COLOURS[index],
      past: pointsOf(competitor, rating),
      now: value === null ? null : {day: layout.day, value},
    };
  });
  part("drawn").textContent = part("rating").value;
  part("empty").hidden = series.every(({past}) => past.length);
  drawChart(part("chart"), series, {...layout, digits: layout.decimals[rating]});
}

part("box").addEventListener("input", search);
part("box").addEventListener("keydown", chooseFirstOnEnter);
part("rating").addEventListener("change", draw);
part("ranking").addEventListener("toggle", rankMore, {once: true});
part("more").addEventListener("click", rankMore);

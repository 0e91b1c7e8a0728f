// A match's timelines, and the controls that move through it.

const PLAY_PERIOD = 60;
const state = { column: 0, timer: null };
const model = () => data.models[byId("model").selectedIndex];
const match = () => model().matches[byId("match").selectedIndex];
const levels = () => Object.keys(data.classes).filter((level) => match().agents[0][level]);
const timeAt = (column) => `${(match().start + column * match().width).toFixed(1)} s`;

function swatch(color, text) {
  const box = element("i", "");
  box.style.background = color;
  return element("span", "", box, text);
}

function strip(agent, key, color) {
  const canvas = Object.assign(element("canvas", ""), { width: match().columns, height: 1 });
  const pen = canvas.getContext("2d");
  agent[key].forEach((value, at) => {
    if (value < 0) return;
    pen.fillStyle = color(value);
    pen.fillRect(agent.first + at, 0, 1, 1);
  });
  return canvas;
}

// A title and a legend, then a lane for each agent with a strip for each of `keys`.
function block(title, legend, keys, color) {
  const lanes = match().agents.flatMap((agent) => {
    const lane = element("div", "lane", ...keys.map((key) => strip(agent, key, color)));
    lane.onclick = (event) => seek(Math.floor((event.offsetX / lane.clientWidth) * match().columns));
    return [Object.assign(element("small", "", agent.name), { title: agent.name }), lane];
  });
  return [element("div", "heading", element("b", "", title), element("span", "legend", ...legend)), ...lanes];
}

function activityBlock(level) {
  const { agents } = match();
  const keys = [level, level + "Label"].filter((key) => agents[0][key]);
  const used = new Set(agents.flatMap((agent) => keys.flatMap((key) => agent[key])));
  const color = (code) => colorOf(level, code);
  const legend = data.classes[level].flatMap((name, code) => (used.has(code) ? [swatch(color(code), name)] : []));
  const title = level[0].toUpperCase() + level.slice(1) + (keys[1] ? ": answers, over labels" : "");
  return block(title, legend, keys, color);
}

function attentionBlock() {
  const weights = match().agents.flatMap((agent) => agent.attention ?? []).filter((weight) => weight >= 0);
  if (!weights.length) return [];
  weights.sort((a, b) => a - b);
  const [low, high] = [weights[0], weights.at(-1)];
  const color = (weight) => `hsl(220 60% ${94 - (70 * (weight - low)) / (high - low || 1)}%)`;
  const legend = [low, high].map((weight) => swatch(color(weight), (weight / 1000).toFixed(3)));
  return block("Temporal attention", legend, ["attention"], color);
}

function showNow(column) {
  const hasFeatures = Boolean(match().agents[0].feature);
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const rows = match().agents.filter((agent) => valueAt(agent, levels()[0], column) >= 0).map((agent) => {
    const activities = levels().map((level) => {
      const code = valueAt(agent, level, column);
      return swatch(colorOf(level, code), data.classes[level][code]);
    });
    return row("td", [agent.name, ...activities, ...(hasFeatures ? [model().features[valueAt(agent, "feature", column)]] : [])]);
  });
  byId("now").replaceChildren(row("th", ["agent", ...levels(), ...(hasFeatures ? ["most attention on"] : [])]), ...rows);
}

function show(column = state.column) {
  state.column = byId("scrub").value = column;
  byId("clock").textContent = timeAt(column);
  byId("timelines").style.setProperty("--now", (column + 0.5) / match().columns);
  drawMap(byId("floor"), match(), byId("level").value, column, byId("down").checked);
  showNow(column);
}

function showMatch() {
  const { columns, width, leftOut, yDown } = match();
  const level = byId("level").value;
  byId("level").replaceChildren(...levels().map((name) => new Option(name, name, false, name === level)));
  byId("down").checked = yDown;
  byId("scrub").max = columns - 1;
  byId("axis").replaceChildren(...[0, 0.25, 0.5, 0.75, 1].map((share) => element("span", "", timeAt(share * columns))));
  byId("columns").textContent = `A column shows the commonest activity over ${Number(width.toPrecision(3))} s.`
    + (leftOut ? ` Not shown: the ${leftOut} agents who are there least.` : "");
  byId("timelines").replaceChildren(...levels().flatMap(activityBlock), ...attentionBlock());
  seek(Math.floor(columns / 2));
}

function showModel() {
  const chosen = byId("match").value;
  const options = model().matches.map(({ name, right }) => {
    const text = right === null ? name : `${name} (${Math.floor(100 * right)}% right)`;
    return new Option(text, name, false, name === chosen);
  });
  byId("match").replaceChildren(...options);
  showMatch();
}

function seek(column) {
  clearInterval(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
  show(Math.min(column, match().columns - 1));
}

function play() {
  const last = match().columns - 1;
  if (state.column >= last) show(0);
  byId("play").textContent = "Pause";
  state.timer = setInterval(() => (state.column < last ? show(state.column + 1) : seek(last)), PLAY_PERIOD);
}

byId("play").onclick = () => (state.timer ? seek(state.column) : play());
byId("scrub").oninput = (event) => seek(Number(event.target.value));
byId("model").onchange = showModel;
byId("match").onchange = showMatch;
byId("level").onchange = byId("down").onchange = window.onresize = () => show();
showModel();

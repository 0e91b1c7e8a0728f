// A match's timelines, and the controls that move through it.

const COLUMNS_PER_SECOND = 16;
const state = { model: null, match: null, agent: null, level: null, isDown: false, places: [] };
const levels = () => Object.keys(data.classes).filter((level) => state.match.agents[0][level]);
const secondsAt = (column) => state.match.start + Math.floor(column) * state.match.width;
const timeAt = (column) => `${secondsAt(column).toFixed(1)} s`;
const player = new Player({ draw, onRest: (column) => remember({ time: secondsAt(column).toFixed(3) }) });
const go = followAddress(showSelection);
const toggleAgent = (name) => go({ agent: name === state.agent?.name ? null : name, time: secondsAt(player.position).toFixed(3) });

function swatch(color, text) {
  const box = element("i", "");
  box.style.background = color;
  return element("span", "", box, text);
}

function strip(agent, key, color) {
  const canvas = Object.assign(element("canvas", ""), { width: state.match.columns, height: 1 });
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
  const lanes = state.match.agents.flatMap((agent) => {
    const lane = element("div", state.agent && agent !== state.agent ? "lane faded" : "lane", ...keys.map((key) => strip(agent, key, color)));
    lane.onclick = (event) => player.seek(Math.floor((event.offsetX / lane.clientWidth) * state.match.columns));
    const name = element("button", "", agent.name);
    name.setAttribute("aria-pressed", agent === state.agent);
    name.onclick = () => toggleAgent(agent.name);
    return [name, lane];
  });
  return [element("div", "heading", element("b", "", title), element("span", "legend", ...legend)), ...lanes];
}

function activityBlock(level) {
  const { agents } = state.match;
  const keys = [level, level + "Label"].filter((key) => agents[0][key]);
  const used = new Set(agents.flatMap((agent) => keys.flatMap((key) => agent[key])));
  const color = (code) => colorOf(level, code);
  const legend = data.classes[level].flatMap((name, code) => (used.has(code) ? [swatch(color(code), name)] : []));
  const title = level[0].toUpperCase() + level.slice(1) + (keys[1] ? ": answers, over labels" : "");
  return block(title, legend, keys, color);
}

function attentionBlock() {
  const weights = state.match.agents.flatMap((agent) => agent.attention ?? []).filter((weight) => weight >= 0);
  if (!weights.length) return [];
  weights.sort((a, b) => a - b);
  const [low, high] = [weights[0], weights.at(-1)];
  const color = (weight) => `hsl(220 60% ${94 - (70 * (weight - low)) / (high - low || 1)}%)`;
  const legend = [low, high].map((weight) => swatch(color(weight), (weight / 1000).toFixed(3)));
  return block("Temporal attention", legend, ["attention"], color);
}

function showNow(column) {
  const hasFeatures = Boolean(state.match.agents[0].feature);
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const rows = state.match.agents.filter((agent) => valueAt(agent, levels()[0], column) >= 0).map((agent) => {
    const activities = levels().map((level) => {
      const code = valueAt(agent, level, column);
      return swatch(colorOf(level, code), data.classes[level][code]);
    });
    const own = row("td", [agent.name, ...activities, ...(hasFeatures ? [state.model.features[valueAt(agent, "feature", column)]] : [])]);
    if (agent === state.agent) own.setAttribute("aria-current", "true");
    // Not a click, since playing replaces the row before the button is let go.
    own.onpointerdown = () => toggleAgent(agent.name);
    return own;
  });
  byId("now").replaceChildren(row("th", ["agent", ...levels(), ...(hasFeatures ? ["most attention on"] : [])]), ...rows);
}

function draw(position) {
  const column = Math.floor(position);
  byId("clock").textContent = timeAt(column);
  byId("timelines").style.setProperty("--now", (column + 0.5) / state.match.columns);
  state.places = drawMap(byId("floor"), state.match, state.level, column, state.isDown, state.agent);
  showNow(column);
}

function matchTitle({ name, right }) {
  const shares = Object.entries(right).map(([level, share]) => `${level} ${Math.floor(100 * share)}%`);
  return shares.length ? `${name} (${shares.join(", ")} right)` : name;
}

function showSelection() {
  const named = (items, key) => items.find(({ name }) => name === selected(key));
  const model = named(data.models, "model") ?? data.models[0];
  const match = named(model.matches, "match") ?? model.matches[0];
  const isDown = selected("down") ? selected("down") === "true" : match.yDown;
  Object.assign(state, { model, match, isDown, agent: named(match.agents, "agent") ?? null });
  state.level = levels().includes(selected("level")) ? selected("level") : levels()[0];
  byId("absent").hidden = (selected("model") ?? model.name) === model.name && (selected("match") ?? match.name) === match.name;

  const offer = (id, options, value) => {
    byId(id).replaceChildren(...options.map((option) => new Option(...option)));
    byId(id).value = value;
  };
  byId("model").selectedIndex = data.models.indexOf(model);
  offer("match", model.matches.map((each) => [matchTitle(each), each.name]), match.name);
  offer("agent", [["All agents", ""], ...match.agents.map(({ name }) => [name, name])], state.agent?.name ?? "");
  offer("level", levels().map((name) => [name, name]), state.level);
  byId("down").checked = isDown;

  const { columns, width, leftOut } = match;
  const longest = Math.max(...match.agents.map(({ name }) => name.length));
  byId("lanes").style.setProperty("--names", `${Math.max(92, Math.min(7.5 * longest, 230))}px`);
  byId("axis").replaceChildren(...[0, 0.25, 0.5, 0.75, 1].map((share) => element("span", "", timeAt(share * columns))));
  byId("columns").textContent = `A column shows the commonest activity over ${Number(width.toPrecision(3))} s. Click a name to follow an agent.`
    + (leftOut ? ` Not shown: the ${leftOut} agents who are there least.` : "");
  byId("timelines").replaceChildren(...levels().flatMap(activityBlock), ...attentionBlock());
  const column = Math.round((parseFloat(selected("time")) - match.start) / width);
  player.load(0, columns - 1, Number.isFinite(column) ? column : columns >> 1);
}

player.rate = COLUMNS_PER_SECOND;
byId("model").onchange = (event) => go({ model: data.models[event.target.selectedIndex].name, match: state.match.name });
byId("match").onchange = (event) => go({ match: event.target.value, agent: null, down: null, time: null });
byId("agent").onchange = (event) => toggleAgent(event.target.value || null);
byId("level").onchange = (event) => go({ level: event.target.value }, false);
byId("down").onchange = (event) => go({ down: event.target.checked }, false);
byId("floor").onclick = (event) => toggleAgent(clickedName(state.places, event));

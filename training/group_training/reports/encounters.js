// The report's list of encounters, and the replay of the selected one.

const state = { model: 0, search: null, listed: [], encounter: null };
const courseOf = (encounter) => encounter.models[state.model];
const keyOf = ({ recording, start, end, newcomer, members }) => [recording, start, end, newcomer, ...members].join(" ");
const timeAt = (tick) => (state.encounter.origin + Math.floor(tick) * data.tick).toFixed(3);
const player = new Player({ draw, onRest: (tick) => remember({ time: timeAt(tick) }) });
const go = followAddress(showSelection);
const select = (encounter) => encounter && go({ encounter: keyOf(encounter), time: null });
const neighbour = (step) => state.listed[state.listed.indexOf(state.encounter) + step];

// A timeline from the tick `first` on. Each run is its first tick and its answer.
function strip(encounter, runs, first) {
  const at = (tick) => (100 * (tick - first)) / (encounter.ticks - first);
  const stops = runs.map(([tick, answer], index) => {
    const end = runs[index + 1]?.[0] ?? encounter.ticks;
    return `${answer == null ? "transparent" : `var(--${data.answers[answer]})`} ${at(tick)}% ${at(end)}%`;
  });
  const node = element("span", "strip");
  node.style.background = `linear-gradient(90deg, ${stops.join(",")})`;
  return node;
}

function listEntry(encounter) {
  const course = courseOf(encounter);
  const moments = Object.values(course.moments).reduce((a, b) => a + b);
  const right = Math.floor((100 * course.moments[encounter.label]) / moments);
  const wait = course.time_to_decision;
  const facts = [
    `${encounter.start.toFixed(1)} to ${encounter.end.toFixed(1)} s`,
    wait === null ? "never right" : `${right}% right, first after ${wait.toFixed(2)} s`,
    `flips: ${course.flips}`,
  ];
  const label = element("span", "chip " + encounter.label, "label: " + encounter.label);
  const entry = element(
    "button", "",
    element("span", "heading", element("b", "", encounter.recording), label),
    strip(encounter, course.runs, data.leadIn),
    element("small", "", facts.join(" · ")),
  );
  entry.onclick = () => select(encounter);
  return entry;
}

function showList(model, search) {
  Object.assign(state, { model, search });
  const words = search.toLowerCase().split(/\s+/);
  const fits = (each) => {
    const text = `${keyOf(each)} ${each.label} ${each.split_group}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  state.listed = data.encounters.filter(fits).sort((a, b) => courseOf(b).cost - courseOf(a).cost);
  byId("list").replaceChildren(...state.listed.map(listEntry));
  if (!state.listed.length) byId("list").append(element("p", "note", "No encounter fits the search."));
}

function showSelection() {
  const [model, search] = [Math.max(0, data.models.indexOf(selected("model"))), selected("search") ?? ""];
  if (model !== state.model || search !== state.search) showList(model, search);
  byId("model").selectedIndex = model;
  byId("search").value = search;
  const linked = data.encounters.find((each) => keyOf(each) === selected("encounter"));
  byId("absent").hidden = (linked || !selected("encounter")) && data.models[model] === (selected("model") ?? data.models[0]);
  const encounter = (state.encounter = linked ?? state.listed[0] ?? data.encounters[0]);
  if (!encounter) return;

  const place = state.listed.indexOf(encounter);
  markCurrent(byId("list"), byId("list").children[place]);
  byId("place").textContent = `${place + 1 || "-"} of ${state.listed.length}`;
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
  byId("recording").textContent = encounter.recording;
  byId("title").textContent = `${encounter.newcomer} approaches ${encounter.members.join(", ")}`;
  const truth = [[0, null], [data.leadIn, data.answers.indexOf(encounter.label)]];
  const rows = [["label", truth], ...data.models.map((name, index) => [name, encounter.models[index].runs])];
  byId("timelines").replaceChildren(
    ...rows.flatMap(([name, runs]) => [element("small", "", name), strip(encounter, runs, 0)]),
  );
  const tick = Math.round((parseFloat(selected("time")) - encounter.origin) / data.tick);
  player.load(0, encounter.ticks - 1, Number.isFinite(tick) ? tick : (data.leadIn + encounter.ticks - 1) >> 1);
}

function draw(time) {
  const { encounter } = state;
  if (!encounter) return;
  const [tick, snapshot, course] = [Math.floor(time), time / encounter.stride, courseOf(encounter)];
  const [, code, reason] = course.runs.findLast((run) => run[0] <= tick);
  const [, percent] = course.percents.findLast((run) => run[0] <= tick);
  const answer = data.answers[code];
  const detail = answer === "missed" ? "no decision" : data.reasons[reason] || `p = ${(percent / 100).toFixed(2)}`;
  Object.assign(byId("verdict"), { className: "chip " + answer, textContent: `${answer}: ${detail}` });
  byId("clock").textContent = `${timeAt(tick)} s`;
  byId("timelines").style.setProperty("--now", (tick + 0.5) / encounter.ticks);
  const geometry = answer !== "missed" && course.geometry.find((row) => row[0] === Math.floor(snapshot));
  drawFloor(byId("floor"), encounter, snapshot, geometry && { geometry, answer });
}

player.rate = 1 / data.tick;
byId("model").onchange = (event) => go({ model: data.models[event.target.selectedIndex], encounter: keyOf(state.encounter) });
byId("search").oninput = (event) => go({ search: event.target.value || null, encounter: null, time: null }, false);
byId("previous").onclick = () => select(neighbour(-1));
byId("next").onclick = () => select(neighbour(1));
onKeys({ b: byId("previous").onclick, n: byId("next").onclick });

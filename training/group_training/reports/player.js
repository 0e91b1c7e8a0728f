// The list of encounters and the replay's controls.

const state = { encounter: null, tick: 0, animation: null };
const courseOf = (encounter) => encounter.models[byId("model").selectedIndex];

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
  if (encounter === state.encounter) entry.setAttribute("aria-current", "true");
  entry.onclick = () => select(encounter, entry);
  return entry;
}

function showList() {
  const worstFirst = [...data.encounters].sort((a, b) => courseOf(b).cost - courseOf(a).cost);
  byId("list").replaceChildren(...worstFirst.map(listEntry));
}

function select(encounter, entry) {
  pause();
  state.encounter = encounter;
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  entry.setAttribute("aria-current", "true");
  byId("title").textContent = `${encounter.newcomer} approaches ${encounter.members.join(", ")}`;
  byId("scrub").max = encounter.ticks - 1;
  const truth = [[0, null], [data.leadIn, data.answers.indexOf(encounter.label)]];
  const rows = [["label", truth], ...data.models.map((name, index) => [name, encounter.models[index].runs])];
  byId("timelines").replaceChildren(
    ...rows.flatMap(([name, runs]) => [element("small", "", name), strip(encounter, runs, 0)]),
  );
  show((data.leadIn + encounter.ticks - 1) / 2);
}

function show(time) {
  const { encounter } = state;
  if (!encounter) return;
  state.tick = time;
  const tick = Math.floor(time);
  const course = courseOf(encounter);
  const [, code, reason] = course.runs.findLast((run) => run[0] <= tick);
  const answer = data.answers[code];
  const percent = course.percent[Math.floor(tick / encounter.stride)];
  const detail = answer === "missed" ? "no decision" : data.reasons[reason] || `p ≈ ${(percent / 100).toFixed(2)}`;
  Object.assign(byId("verdict"), { className: "chip " + answer, textContent: `${answer}: ${detail}` });
  byId("clock").textContent = `Time: ${(encounter.origin + tick * data.tick).toFixed(2)} s.`;
  byId("scrub").value = tick;
  byId("timelines").style.setProperty("--now", (tick + 0.5) / encounter.ticks);
  drawFloor(byId("floor"), encounter, course, time, answer);
}

function pause() {
  cancelAnimationFrame(state.animation);
  state.animation = null;
  byId("play").textContent = "Play";
}

function play() {
  const last = state.encounter.ticks - 1;
  const [from, began] = [state.tick < last ? state.tick : 0, performance.now()];
  const step = () => {
    show(Math.min(last, from + (performance.now() - began) / 1000 / data.tick));
    if (state.tick < last) state.animation = requestAnimationFrame(step);
    else pause();
  };
  byId("play").textContent = "Pause";
  step();
}

byId("play").onclick = () => (state.animation ? pause() : play());
byId("scrub").oninput = (event) => {
  pause();
  show(Number(event.target.value));
};
byId("model").onchange = () => {
  showList();
  show(state.tick);
};
window.onresize = () => show(state.tick);
showList();
byId("list").firstChild?.click();

// What the keys and buttons do. They take turns, and each waits until the one before is saved.

const SPEEDS = [1, 2, 4, 0.5];
const changes = []; // For undo: the server's number of each, and the encounter's key.
let turn = Promise.resolve();
let failures = 0;

// Keys pressed before a failure came to light were meant for another encounter, so they are dropped.
function inTurn(action) {
  const failuresBefore = failures;
  turn = turn.then(async () => {
    if (!state.sheet || failures !== failuresBefore) return;
    try {
      await action();
    } catch (error) {
      await refresh().catch(() => {});
      failures++;
      complain(error);
    }
  });
}

async function refresh() {
  showSheet(await ask("rows"));
  showSelection().catch(complain);
}

async function save(action, values, what) {
  const { key } = state.row ?? {};
  const sheet = await ask(action, values).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  if (action !== "undo") changes.push({ change: sheet.change, key, what });
  showSheet(sheet);
  tell(`Saved: ${what}.`);
}

async function label(label) {
  const { row, draft } = state;
  if (draft) return add({ ...draft, label });
  if (!row) return;
  const place = rows().indexOf(row);
  await save("change", { version: row.version, label }, `${place + 1} is ${label}`);
  // Someone who has clicked on another encounter meanwhile stays there.
  const next = [...rows().slice(place), ...rows()].find((each) => !each.label);
  go(next && state.row?.key === row.key ? { encounter: next.key } : {});
  if (!next) tell(`Saved: ${place + 1} is ${label}. ${whatRemains()}`);
}

function whatRemains() {
  const { recordings, otherFile } = state.sheet;
  const unlisted = otherFile ? undefined : recordings.find((name) => !rows().some((row) => row.recording === name));
  return unlisted ? `${unlisted} has no row; press M to search it.` : "All done; you can close this page.";
}

async function add(values) {
  if (!values.members.length || values.newcomer === null) throw new Error("Choose the newcomer and the members first.");
  if (values.start === null || values.end === null) throw new Error("Mark the start with S and the end with E first.");
  await save("add", values, `${values.newcomer}'s approach is ${values.label}`);
  state.draft = null; // The search goes on, with nobody chosen.
  go({});
}

async function mark(edge) {
  const { row, draft, clip } = state;
  if (!clip) throw new Error(`Wait for the recording before you mark the ${edge}.`);
  const time = player.position;
  if (draft) draft[edge] = time;
  else await save("change", { version: row.version, [edge]: time }, `the ${edge} of ${rows().indexOf(row) + 1}`);
  // A mark at the edge of what is shown brings more of the recording into view.
  if (row && time === clip[edge] && time !== clip.origin && !(edge === "end" && clip.isLast)) state.shown = null;
  go({});
}

async function undo() {
  const last = changes.pop();
  if (!last) return tell("There is nothing to undo.");
  await save("undo", { change: last.change }, `undid “${last.what}”`);
  go(last.key ? { encounter: last.key, recording: null, from: null } : {});
}

function move(step) {
  const row = rows()[rows().indexOf(state.row) + step];
  if (state.draft) searchOn(step);
  else if (row) go({ encounter: row.key });
}

function toggleAdding() {
  const { row, clip, sheet } = state;
  if (sheet.otherFile) return;
  if (!row) go({ recording: null, from: null });
  else go({ recording: row.recording, from: clip ? Math.floor(clip.start - clip.origin) : 0 });
}

function nextSpeed() {
  player.rate = byId("speed").textContent = SPEEDS[(SPEEDS.indexOf(player.rate) + 1) % SPEEDS.length];
}

function toggleZoom() {
  state.isZoomed = !state.isZoomed;
  player.show();
}

const step = (direction) => (event) => player.seek(player.position + direction * (event.shiftKey ? 1 : 0.1));
const ACTIONS = {
  a: () => label("accommodate"),
  i: () => label("ignore"),
  u: () => label("unsure"),
  s: () => mark("start"),
  e: () => mark("end"),
  n: () => move(1),
  b: () => move(-1),
  z: undo,
  m: toggleAdding,
  f: nextSpeed,
  g: toggleZoom,
  c: () => camera.next(),
  r: () => player.play(player.first),
  " ": () => player.toggle(),
  arrowleft: step(-1),
  arrowright: step(1),
  ...Object.fromEntries([...Array(9).keys()].map((at) => [at + 1, () => choose(state.clip?.people[at]?.[0])])),
};

// A key that is held down must not label one encounter after another.
function press(key, event) {
  if (!event.repeat || key.startsWith("arrow")) inTurn(() => ACTIONS[key](event));
}

onKeys(Object.fromEntries(Object.keys(ACTIONS).map((key) => [key, (event) => press(key, event)])));
for (const button of document.querySelectorAll("[data-key]")) button.onclick = (event) => press(button.dataset.key, event);
byId("floor").onclick = (event) => choose(clickedName(state.places, event));
byId("recordings").onchange = (event) => go({ recording: event.target.value, from: 0 });
byId("from").onchange = (event) => go({ from: event.target.value });
// A field that kept the focus would swallow the keys.
addEventListener("change", (event) => event.target.blur());
// The file may have been edited in another tab or a spreadsheet.
addEventListener("focus", () => inTurn(refresh));

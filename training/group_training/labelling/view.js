// Shows what the address selects: a listed encounter, or a part of a recording to add one in.
// Times are seconds on the recording's clock.

const [MARGIN, SEARCH_SECONDS] = [3, 30];
const HINTS = {
  label: "Accommodate: members make room and keep it, turn to the newcomer and stay so, or beckon."
    + " Room that was there before is no welcome. Press S where a welcome begins, then A.",
  settle: "The label that you choose is the final one. Kappa still counts what each rater said alone.",
  add: "Click the newcomer, then each member, or press their numbers. Mark start and end, then label it."
    + " Back and Next move through the recording.",
};

// `row` is the selected encounter, and `draft` the one being added; one of them is null.
const state = { sheet: null, row: null, draft: null, clip: null, places: [], shown: null, ticket: null, isZoomed: false };
const camera = new Camera();
const player = new Player({ draw, isReady: (time) => camera.isReady(time), onEnd: () => state.draft && searchOn(1) });
const go = followAddress(() => showSelection().catch(complain));
const rows = () => state.sheet.rows;
const subject = () => state.draft ?? state.row;
const searchedFrom = () => Math.max(0, Number(selected("from")) || 0);
const kindOf = (label) => (["accommodate", "ignore", "unsure"].includes(label) ? label : "unlabelled");
const chip = (label, prefix = "") => element("span", `chip ${kindOf(label)}`, prefix + (label || "unlabelled"));

function tell(text, className = "") {
  Object.assign(byId("status"), { textContent: text, className });
}

function complain(error) {
  tell(error.message, "failed");
}

function searchOn(step) {
  if (step > 0 && (!state.clip || state.clip.isLast)) return;
  const from = Math.max(0, searchedFrom() + step * SEARCH_SECONDS);
  go({ from }, false);
}

function spanOf({ recording, start, end, drafted }) {
  return { recording, start: Math.min(start, drafted[0]) - MARGIN, end: Math.max(end, drafted[1]) + MARGIN };
}

function listEntry(row, index) {
  const entry = element(
    "button", "",
    element("span", "heading", element("b", "", `${index + 1}`), element("small", "", row.newcomer), chip(row.label || (row.raters && "unsettled"))),
    element("small", "", row.raters ? row.raters.join(" or ") : `${row.recording.split(/[\\/]/).at(-1)}, for ${(row.end - row.start).toFixed(1)} s`),
  );
  entry.onclick = () => go({ encounter: row.key, recording: null, from: null });
  return entry;
}

function showSheet(sheet) {
  const entries = [...byId("list").children];
  const looks = (row) => row && `${row.key} ${row.version} ${row.raters}`;
  const fresh = sheet.rows.map((row, at) => (looks(row) === looks(state.sheet?.rows[at]) ? entries[at] : listEntry(row, at)));
  if (fresh.length !== entries.length) byId("list").replaceChildren(...fresh);
  else fresh.forEach((entry, at) => entry !== entries[at] && entries[at].replaceWith(entry));
  state.sheet = sheet;
  const done = sheet.rows.filter((row) => row.label).length;
  const file = `${sheet.folder}/${sheet.file}`;
  document.title = byId("heading").textContent = sheet.otherFile ? `Settle ${file} with ${sheet.otherFile}` : `Label ${file}`;
  Object.assign(byId("done"), { max: sheet.rows.length, value: done });
  byId("count").textContent = `${done} of ${sheet.rows.length} ${sheet.otherFile ? "settled" : "labelled"}`;
  byId("agreement").textContent = sheet.agreement.join(" ");
  byId("warnings").replaceChildren(...sheet.warnings.map((text) => element("p", "warning", text)));
  byId("mode").parentNode.hidden = Boolean(sheet.otherFile);
}

async function showSelection() {
  if (!state.sheet) showSheet(await ask("rows"));
  const { recordings, otherFile } = state.sheet;
  const recording = otherFile ? null : recordings.find((name) => name === selected("recording")) ?? (rows().length ? null : recordings[0]);
  const linked = rows().find((row) => row.key === selected("encounter"));
  const row = linked ?? rows().find((each) => !each.label) ?? rows()[0] ?? null;
  if (row) remember({ encounter: row.key });
  state.row = recording ? null : row;
  if (recording !== state.draft?.recording) {
    state.draft = recording ? { recording, newcomer: null, members: [], start: null, end: null } : null;
  }
  markCurrent(byId("list"), byId("list").children[rows().indexOf(state.row)]);
  const shown = recording ? `${recording} ${searchedFrom()}` : row?.key ?? "";
  const isNew = shown !== state.shown;
  if (isNew) Object.assign(state, { shown, clip: null });
  showSubject();
  if (isNew) await loadClip();
}

async function loadClip() {
  const [ticket, { row, draft }] = [(state.ticket = {}), state];
  const goesOn = (share) => {
    if (state.ticket === ticket) byId("waiting").textContent = `Reading the recording: ${Math.floor(100 * share)}%`;
    return state.ticket === ticket;
  };
  player.seek();
  camera.open(null, [], 0);
  byId("waiting").textContent = subject() ? "Reading the recording…" : "There is no disagreement to settle.";
  if (!subject()) return;
  try {
    const { recording } = subject();
    const start = draft && (await ask("origin", { recording })).origin + searchedFrom();
    const span = draft ? { recording, start, end: start + SEARCH_SECONDS } : spanOf(row);
    const [clip, cameras] = await Promise.all([fetchClip(span, goesOn), ask("cameras", { recording }).catch(complain)]);
    if (state.ticket !== ticket) return;
    state.clip = clip;
    byId("waiting").textContent = "";
    camera.open(recording, cameras?.topics ?? [], clip.end);
    showSubject();
    player.load(clip.start, clip.end, clip.start);
    player.play();
  } catch (error) {
    if (state.ticket === ticket) byId("waiting").textContent = error.message;
    return;
  }
  // The server reads on to the next encounter meanwhile. A fault there shows when its turn comes.
  const next = row && rows()[rows().findIndex(({ key }) => key === row.key) + 1];
  if (next) fetchClip(spanOf(next), () => state.ticket === ticket).catch(() => {});
}

function lane(name, intervals) {
  const { start, end } = state.clip;
  const bars = intervals.filter((each) => each.start < end && each.end > start).map((each) => {
    const bar = Object.assign(element("span", kindOf(each.label)), { title: `${each.newcomer}: ${each.label || "unlabelled"}` });
    bar.style.left = `${(100 * (each.start - start)) / (end - start)}%`;
    bar.style.right = `${(100 * (end - each.end)) / (end - start)}%`;
    return bar;
  });
  return [element("small", "", name), element("span", "strip", ...bars)];
}

function showSubject() {
  const { row, draft, clip, sheet } = state;
  [byId("listed").hidden, byId("adding").hidden] = [!row, !draft];
  byId("mode").textContent = draft ? "Stop adding" : "Add missed";
  byId("hint").textContent = HINTS[draft ? "add" : sheet.otherFile ? "settle" : "label"];
  let lanes = [];
  if (row) {
    const untracked = [row.newcomer, ...row.members].filter((id) => clip && !clip.people.some(([other]) => other === id));
    byId("title").textContent = `${rows().indexOf(row) + 1}. ${row.newcomer} approaches ${row.members.join(", ")}`;
    byId("recording").textContent = row.recording + (untracked.length ? `. Not tracked here: ${untracked.join(", ")}` : "");
    const raters = row.raters?.map((label, at) => chip(label, at ? "second: " : "first: ")) ?? [];
    byId("chips").replaceChildren(...raters, ...(row.raters && !row.label ? [] : [chip(row.label)]));
    lanes = row.raters ? [["first", [{ ...row, label: row.raters[0] }]], ["second", [row.second]]] : [["start to end", [row]]];
  } else if (draft) {
    byId("recordings").replaceChildren(...sheet.recordings.map((name) => new Option(name, name, false, name === draft.recording)));
    byId("from").value = searchedFrom();
    byId("people").replaceChildren(...(clip?.people ?? []).map(([id], at) => {
      const role = id === draft.newcomer ? "newcomer" : draft.members.includes(id) ? "member" : "";
      const button = element("button", role, ...(at < 9 ? [element("kbd", "", `${at + 1}`), " "] : []), id);
      return Object.assign(button, { onclick: () => choose(id) });
    }));
    const marked = draft.start === null ? [] : [{ ...draft, end: draft.end ?? draft.start + 0.1 }];
    lanes = [["start to end", marked], ["listed", rows().filter((each) => each.recording === draft.recording)]];
  }
  byId("timelines").replaceChildren(...(clip ? lanes : []).flatMap((each) => lane(...each)));
  player.show();
}

// The first to be chosen is the newcomer. Choosing someone again lets them go.
function choose(id) {
  const { draft } = state;
  if (!draft || id == null) return;
  if (id === draft.newcomer) draft.newcomer = null;
  else if (draft.members.includes(id)) draft.members = draft.members.filter((other) => other !== id);
  else if (draft.newcomer === null) draft.newcomer = id;
  else draft.members.push(id);
  showSubject();
}

function draw(time) {
  const { clip } = state;
  if (!clip) return;
  const { newcomer, members } = subject();
  const snapshot = Math.max(0, (time - clip.firstSnapshot) / clip.period);
  const framed = state.isZoomed ? members : state.draft ? [] : [newcomer, ...members];
  state.places = drawFloor(byId("floor"), { people: clip.people, newcomer, members, framed }, snapshot);
  byId("clock").textContent = `${(time - clip.origin).toFixed(1)} s into the recording`;
  byId("timelines").style.setProperty("--now", (time - clip.start) / (clip.end - clip.start));
  camera.show(time);
}

// What the scripts of all pages share. Users' text is only ever set as text.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// A blank canvas at the screen's resolution: its pen, and its size in CSS pixels.
function blank(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return { pen, width, height };
}

// As much of `text` as fits. Names often differ only at one end, so the middle goes.
function fitted(pen, text, width) {
  const letters = [...text];
  const cut = (keep) => `${letters.slice(0, keep).join("")}…${letters.slice(-keep).join("")}`;
  if (pen.measureText(text).width <= width) return text;
  let keep = Math.min(20, letters.length >> 1);
  while (keep > 1 && pen.measureText(cut(keep)).width > width) keep--;
  return cut(keep);
}

// The name, from `places` of a name, x and y on a canvas, that a click on it is nearest to; or null.
function clickedName(places, { offsetX, offsetY }) {
  const distance = ([, x, y]) => Math.hypot(x - offsetX, y - offsetY);
  return places.filter((place) => distance(place) < 30).sort((a, b) => distance(a) - distance(b))[0]?.[0] ?? null;
}

// The address holds what is selected, and the controls only show it. So Back, a reload and a link
// all give the same page.
const selected = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

// A null removes a name. With `isStep`, Back returns to the present selection.
function remember(changes, isStep = false) {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) values.delete(name);
    else values.set(name, value);
  }
  if (location.hash !== `#${values}`) history[isStep ? "pushState" : "replaceState"](null, "", `#${values}`);
}

// Shows the selection now and after Back or Forward. Returns a function that changes and shows it.
function followAddress(showSelection) {
  addEventListener("popstate", showSelection);
  queueMicrotask(showSelection);
  return (changes, isStep = true) => {
    remember(changes, isStep);
    showSelection();
  };
}

// `actions` are by key, in lower case. Typing into a field triggers none.
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    const isTyping = event.target.matches("select, input[type=search], input[type=number]");
    if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

// Marks a list's current entry, and scrolls the list, but not the page, to it.
function markCurrent(list, entry) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!entry) return;
  entry.setAttribute("aria-current", "true");
  const [top, bottom] = [entry.offsetTop - entry.offsetHeight, entry.offsetTop + 2 * entry.offsetHeight];
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
}

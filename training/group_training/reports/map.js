// Draws a match from above, with each track in the colour of the activity.

const PALETTE = ["#2563d9", "#e8820c", "#0c9577", "#d63031", "#8e5bd0", "#d9b806", "#22b3d4", "#e46bb0", "#8a5a3b", "#7fb800"];
const [TRAIL_COLUMNS, TRAIL_SECONDS] = [25, 40];

// One colour for each name, on whichever level it occurs.
const CLASS_NAMES = [...new Set(Object.values(data.classes).flat().map((name) => name.toLowerCase()))].filter((name) => name !== "nothing");

function colorOf(level, code) {
  const place = CLASS_NAMES.indexOf(data.classes[level][code].toLowerCase());
  if (place < 0) return "#c9d0d9";
  return PALETTE[place] ?? `hsl(${place * 137.5} 55% ${[28, 72, 46][place % 3]}%)`;
}

const valueAt = (agent, key, column) => agent[key]?.[column - agent.first] ?? -1;

// Where the agent was in each of its columns. Without a new position it stays; absent, it is null.
function trackOf(agent, level) {
  let last = null;
  return agent.x.map((x, at) => {
    if (x >= 0 && agent.y[at] >= 0) last = [x, agent.y[at]];
    return agent[level][at] < 0 ? null : last;
  });
}

// Returns the name and the place on the canvas of everyone there. `chosen` is an agent, or null.
function drawMap(canvas, match, level, column, isDown, chosen) {
  const { pen, width, height } = blank(canvas);
  pen.textAlign = "center";
  if (!match.agents[0].x) {
    pen.fillText("The model reads no positions in this match.", width / 2, height / 2);
    return [];
  }
  const [across, along] = ["x", "y"].map((key) => Math.max(1, ...match.agents.map((agent) => Math.max(...agent[key]))));
  const scale = Math.min((width - 44) / across, (height - 44) / along);
  const screen = ([x, y]) => [width / 2 + (x - across / 2) * scale, height / 2 + (isDown ? 1 : -1) * (y - along / 2) * scale];
  const tracks = match.agents.map((agent) => [agent, trackOf(agent, level)]);
  const isFaded = (agent) => chosen && agent !== chosen;
  const stroke = (from, to, alpha, lineWidth) => {
    for (const [agent, track] of tracks) {
      Object.assign(pen, { globalAlpha: isFaded(agent) ? 0.15 * alpha : alpha, lineWidth, lineCap: "round" });
      for (let at = Math.max(1, from - agent.first); at < track.length && at <= to - agent.first; at++) {
        if (!track[at - 1] || !track[at]) continue;
        pen.strokeStyle = colorOf(level, agent[level][at]);
        pen.beginPath();
        pen.moveTo(...screen(track[at - 1]));
        pen.lineTo(...screen(track[at]));
        pen.stroke();
      }
    }
  };
  stroke(0, match.columns, chosen ? 0.7 : 0.25, 1);
  stroke(column - Math.ceil(Math.min(TRAIL_COLUMNS, TRAIL_SECONDS / match.width)), column, 1, 2.5);
  const [names, places] = [[], []];
  for (const [agent, track] of tracks) {
    if (!track[column - agent.first]) continue;
    const [x, y] = screen(track[column - agent.first]);
    places.push([agent.name, x, y]);
    pen.globalAlpha = isFaded(agent) ? 0.35 : 1;
    Object.assign(pen, { fillStyle: colorOf(level, valueAt(agent, level, column)), strokeStyle: "#1d2733", lineWidth: 1.5 });
    pen.beginPath();
    pen.arc(x, y, 6, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    if (isFaded(agent)) continue;
    const text = fitted(pen, agent.name, chosen ? width : 150);
    const half = pen.measureText(text).width / 2;
    // Names of agents who stand together are stacked, downwards near the top edge.
    const name = { text, half, x: Math.max(half, Math.min(x, width - half)), y: y < 80 ? y + 19 : y - 10 };
    const hits = (other) => Math.abs(other.x - name.x) < other.half + name.half + 2 && Math.abs(other.y - name.y) < 12;
    while (names.some(hits)) name.y += y < 80 ? 3 : -3;
    names.push(name);
  }
  Object.assign(pen, { globalAlpha: 1, fillStyle: "#1d2733", strokeStyle: "#fafbfc", lineWidth: 3, lineJoin: "round" });
  for (const { text, x, y } of names) {
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
  return places;
}

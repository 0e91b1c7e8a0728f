// Draws a match from above, with each track in the colour of the activity.

const PALETTE = ["#2563d9", "#e8820c", "#0c9577", "#d63031", "#8e5bd0", "#d9b806", "#22b3d4", "#e46bb0", "#8a5a3b", "#7fb800"];
const [TRAIL_COLUMNS, TRAIL_SECONDS] = [25, 40];

function colorOf(level, code) {
  if (data.classes[level][code].toLowerCase() === "nothing") return "#c9d0d9";
  const place = code - (data.classes[level].slice(0, code).includes("Nothing") ? 1 : 0);
  if (place >= PALETTE.length) return `hsl(${place * 137.5} 50% 40%)`;
  return PALETTE[(place + (level === "group" ? 3 : 0)) % PALETTE.length];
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

function drawMap(canvas, match, level, column, isDown) {
  const { pen, width, height } = blank(canvas);
  pen.textAlign = "center";
  if (!match.agents[0].x) {
    pen.fillText("The model reads no positions in this match.", width / 2, height / 2);
    return;
  }
  const [across, along] = ["x", "y"].map((key) => Math.max(1, ...match.agents.map((agent) => Math.max(...agent[key]))));
  const scale = Math.min((width - 44) / across, (height - 44) / along);
  const screen = ([x, y]) => [width / 2 + (x - across / 2) * scale, height / 2 + (isDown ? 1 : -1) * (y - along / 2) * scale];
  const tracks = match.agents.map((agent) => [agent, trackOf(agent, level)]);
  const stroke = (from, to, globalAlpha, lineWidth) => {
    Object.assign(pen, { globalAlpha, lineWidth, lineCap: "round" });
    for (const [agent, track] of tracks) {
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
  stroke(0, match.columns, 0.25, 1);
  stroke(column - Math.ceil(Math.min(TRAIL_COLUMNS, TRAIL_SECONDS / match.width)), column, 1, 2.5);
  const names = [];
  for (const [agent, track] of tracks) {
    if (!track[column - agent.first]) continue;
    const [x, y] = screen(track[column - agent.first]);
    Object.assign(pen, { fillStyle: colorOf(level, valueAt(agent, level, column)), strokeStyle: "#1d2733", lineWidth: 1.5 });
    pen.beginPath();
    pen.arc(x, y, 6, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    // Names of agents who stand together are stacked, downwards near the top edge.
    const name = { text: agent.name, x, y: y < 80 ? y + 19 : y - 10, half: Math.min(60, pen.measureText(agent.name).width / 2) };
    const hits = (other) => Math.abs(other.x - x) < other.half + name.half + 2 && Math.abs(other.y - name.y) < 12;
    while (names.some(hits)) name.y += y < 80 ? 3 : -3;
    names.push(name);
  }
  Object.assign(pen, { fillStyle: "#1d2733", strokeStyle: "#fafbfc", lineWidth: 3, lineJoin: "round" });
  for (const { text, x, y } of names) {
    pen.strokeText(text, x, y, 120);
    pen.fillText(text, x, y, 120);
  }
}

// Draws a match from above, with each track in the colour of the activity.

const PALETTE = ["#2563d9", "#e8820c", "#0c9577", "#d63031", "#8e5bd0", "#d9b806", "#22b3d4", "#e46bb0", "#8a5a3b", "#7fb800"];
const TRAIL = 25;

function colorOf(level, code) {
  if (data.classes[level][code].toLowerCase() === "nothing") return "#c9d0d9";
  const place = code - (data.classes[level].slice(0, code).includes("Nothing") ? 1 : 0);
  return PALETTE[place] ?? `hsl(${place * 137.5} 50% 40%)`;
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
  stroke(column - TRAIL, column, 1, 2.5);
  for (const [agent, track] of tracks) {
    if (!track[column - agent.first]) continue;
    const [x, y] = screen(track[column - agent.first]);
    Object.assign(pen, { fillStyle: colorOf(level, valueAt(agent, level, column)), strokeStyle: "#1d2733", lineWidth: 1.5 });
    pen.beginPath();
    pen.arc(x, y, 6, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    pen.fillStyle = "#1d2733";
    pen.fillText(agent.name, x, y - 10, 120);
  }
}

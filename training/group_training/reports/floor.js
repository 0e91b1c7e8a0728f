// Draws one moment of an encounter from above. Lengths are centimetres, angles 0.01 rad.

const color = (name) => getComputedStyle(document.body).getPropertyValue("--" + name);

function turn(from, to, share) {
  if (from == null || to == null) return from;
  const change = (to - from) / 100;
  return from + 100 * share * Math.atan2(Math.sin(change), Math.cos(change));
}

// A person's x, y, body yaw and head yaw between two snapshots, or null while out of view.
function poseAt(rows, snapshot) {
  const index = rows.findIndex((row) => row[0] === Math.floor(snapshot));
  if (index < 0) return null;
  const from = rows[index];
  const to = rows[index + 1]?.[0] === from[0] + 1 ? rows[index + 1] : from;
  const share = snapshot - from[0];
  const mix = (column) => from[column] + share * (to[column] - from[column]);
  return [mix(1), mix(2), turn(from[3], to[3], share), turn(from[4], to[4], share)];
}

function viewOf(encounter, width, height) {
  const cast = encounter.people.filter(([id]) => id === encounter.newcomer || encounter.members.includes(id));
  const rows = (cast.length ? cast : encounter.people).flatMap(([, own]) => own);
  const extent = (column) => {
    const values = rows.length ? rows.map((row) => row[column]).sort((a, b) => a - b) : [0];
    return [(values[0] + values.at(-1)) / 2, values.at(-1) - values[0] + 170];
  };
  const [[x, across], [y, along]] = [extent(1), extent(2)];
  return { x, y, scale: Math.min(width / across, height / along, 1) };
}

function drawFloor(canvas, encounter, course, tick, answer) {
  const { pen, width, height } = blank(canvas);
  const view = viewOf(encounter, width, height);
  const screen = (x, y) => [width / 2 + (x - view.x) * view.scale, height / 2 - (y - view.y) * view.scale];
  const ahead = (x, y, yaw, reach) => [x + reach * Math.cos(yaw / 100), y + reach * Math.sin(yaw / 100)];
  const path = (points) => {
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...screen(...point)));
  };
  const circle = (x, y, radius) => {
    pen.beginPath();
    pen.arc(...screen(x, y), Math.abs(radius) * view.scale, 0, 2 * Math.PI);
  };
  const ink = (name, alpha = 1, lineWidth = 2) => {
    pen.fillStyle = pen.strokeStyle = color(name);
    Object.assign(pen, { globalAlpha: alpha, lineWidth });
  };

  const metres = 10 ** Math.max(0, Math.ceil(Math.log10(0.15 / view.scale)));
  const cell = 100 * metres * view.scale;
  ink("line", 0.8);
  for (let x = (width / 2) % cell; x < width; x += cell) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = (height / 2) % cell; y < height; y += cell) pen.fillRect(0, Math.round(y), width, 1);
  ink("soft");
  pen.fillText(`Grid: ${metres} m`, 8, height - 8);

  const snapshot = tick / encounter.stride;
  const geometry = course.geometry.find((row) => row[0] === Math.floor(snapshot));
  if (geometry && answer !== "missed") {
    const [, x, y, radius, goalX, goalY, yaw] = geometry;
    circle(x, y, radius);
    ink(answer, 0.13);
    pen.fill();
    ink(answer);
    pen.setLineDash([6, 5]);
    pen.stroke();
    pen.setLineDash([]);
    if (yaw != null && answer !== "unknown") {
      const corner = (angle, reach) => ahead(goalX, goalY, yaw + angle, reach);
      path([corner(0, 22), corner(245, 19), corner(314, 6), corner(-245, 19)]);
      pen.fill();
    }
  }

  pen.textAlign = "center";
  for (const [id, rows] of encounter.people) {
    const role = id === encounter.newcomer ? "newcomer" : encounter.members.includes(id) ? "ink" : "unknown";
    const pose = poseAt(rows, snapshot);
    if (!pose) continue;
    const [x, y, body, head] = pose;
    ink(role, 0.35);
    path([...rows.filter((row) => row[0] <= snapshot).map((row) => row.slice(1, 3)), [x, y]]);
    pen.stroke();
    if (body != null) {
      ink(role, 0.22);
      path([[x, y], ...[-45, -22, 0, 22, 45].map((angle) => ahead(x, y, body + angle, 38))]);
      pen.fill();
    }
    ink(role, 1, 1.5);
    if (head != null) {
      path([[x, y], ahead(x, y, head, 44)]);
      pen.stroke();
    }
    circle(x, y, 13);
    pen.fill();
    const [textX, textY] = screen(...ahead(x, y, body ?? -157, -13 - 15 / view.scale));
    pen.fillText(id, textX, textY + 4, 140);
  }
}

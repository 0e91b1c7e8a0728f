// Draws one moment of an encounter from above. Lengths are centimetres, angles 0.01 rad.
//
// A person's rows hold a snapshot's number, x, y, and the yaw of body and head. They may go on with
// each arm: x and y of shoulder, elbow and wrist, then the wrist's height above the shoulder.

const ARM_COLUMNS = [5, 12];
const color = (name) => getComputedStyle(document.body).getPropertyValue("--" + name);
const ahead = (x, y, yaw, reach) => [x + reach * Math.cos(yaw / 100), y + reach * Math.sin(yaw / 100)];

// The row between two snapshots. Someone out of view has their last, or none before the first.
function poseAt(rows, snapshot) {
  const index = rows.findLastIndex((row) => row[0] <= snapshot);
  if (index < 0) return null;
  const [from, to] = [rows[index], rows[index + 1]];
  if (to?.[0] !== from[0] + 1) return from;
  return from.map((value, column) => {
    if (value == null || to[column] == null) return value;
    const change = to[column] - value;
    const turn = 100 * Math.atan2(Math.sin(change / 100), Math.cos(change / 100));
    return value + (snapshot - from[0]) * (column === 3 || column === 4 ? turn : change);
  });
}

function viewOf(people, width, height) {
  const extent = (column) => {
    let [low, high] = [Infinity, -Infinity];
    for (const [, rows] of people) {
      for (const row of rows) [low, high] = [Math.min(low, row[column]), Math.max(high, row[column])];
    }
    return low <= high ? [(low + high) / 2, high - low + 170] : [0, 170];
  };
  const [[x, across], [y, along]] = [extent(1), extent(2)];
  return { x, y, scale: Math.min(width / across, height / along, 1.6) };
}

// A canvas that takes places on the floor, framed round `people`.
class Floor {
  constructor(canvas, people) {
    Object.assign(this, blank(canvas));
    this.view = viewOf(people, this.width, this.height);
  }

  screen(x, y) {
    const { view, width, height } = this;
    return [width / 2 + (x - view.x) * view.scale, height / 2 - (y - view.y) * view.scale];
  }

  ink(name, globalAlpha = 1, lineWidth = 2) {
    this.pen.fillStyle = this.pen.strokeStyle = color(name);
    Object.assign(this.pen, { globalAlpha, lineWidth, lineCap: "round", lineJoin: "round" });
  }

  path(points) {
    this.pen.beginPath();
    points.forEach((point) => this.pen.lineTo(...this.screen(...point)));
    return this.pen;
  }

  oval(x, y, depth, breadth = depth, yaw = 0) {
    this.pen.beginPath();
    this.pen.ellipse(...this.screen(x, y), depth * this.view.scale, breadth * this.view.scale, -yaw / 100, 0, 2 * Math.PI);
    return this.pen;
  }

  drawGrid() {
    const { pen, width, height, view } = this;
    const metres = 10 ** Math.max(0, Math.ceil(Math.log10(0.15 / view.scale)));
    const cell = 100 * metres * view.scale;
    this.ink("line", 0.8);
    for (let x = (width / 2) % cell; x < width; x += cell) pen.fillRect(Math.round(x), 0, 1, height);
    for (let y = (height / 2) % cell; y < height; y += cell) pen.fillRect(0, Math.round(y), width, 1);
    this.ink("soft");
    pen.fillText(`Grid: ${metres} m`, 8, height - 8);
  }

  drawRing({ geometry: [, x, y, radius, goalX, goalY, yaw], answer }) {
    this.ink(answer, 0.13);
    this.oval(x, y, Math.abs(radius)).fill();
    this.ink(answer);
    this.pen.setLineDash([6, 5]);
    this.pen.stroke();
    this.pen.setLineDash([]);
    if (yaw == null || answer === "unknown") return;
    const corner = (angle, reach) => ahead(goalX, goalY, yaw + angle, reach);
    this.path([corner(0, 22), corner(245, 19), corner(314, 6), corner(-245, 19)]).fill();
  }

  drawBody(pose, role) {
    const [, x, y, body, head] = pose;
    if (head != null) {
      this.ink(role, 0.14);
      this.path([[x, y], ...[-30, -15, 0, 15, 30].map((angle) => ahead(x, y, head + angle, 62))]).fill();
    }
    this.ink(role);
    this.oval(x, y, body == null ? 15 : 11, body == null ? 15 : 22, body).fill();
    ARM_COLUMNS.forEach((column) => this.drawArm(pose.slice(column, column + 7), role));
    if (head == null) return;
    this.ink("paper");
    this.path([ahead(x, y, head, 16), ...[50, 100, 150, 200, 250, 314, -250, -200, -150, -100, -50].map((angle) => ahead(x, y, head + angle, 8.5))]).fill();
    this.pen.closePath();
    this.ink(role, 1, 1.5);
    this.pen.stroke();
  }

  // From above, a raised hand looks like any other, so it is marked.
  drawArm(arm, role) {
    const joints = [0, 2, 4].map((at) => arm.slice(at, at + 2)).filter(([x]) => x != null);
    if (joints.length < 2) return;
    this.ink(role, 0.8, 6 * this.view.scale);
    this.path(joints).stroke();
    if (arm[4] == null) return;
    const isRaised = arm[6] != null && arm[6] > -15;
    this.ink(isRaised ? "raised" : role);
    this.oval(arm[4], arm[5], isRaised ? 7.5 : 4.5).fill();
  }

  drawName(text, [, x, y, body]) {
    const [textX, textY] = this.screen(...ahead(x, y, body ?? -157, -22 - 14 / this.view.scale));
    const name = fitted(this.pen, text, 160);
    const half = this.pen.measureText(name).width / 2;
    // A long name beside its owner must not cover them.
    const outward = -Math.cos((body ?? -157) / 100) * Math.max(0, half - 12);
    this.pen.textAlign = "center";
    this.pen.fillText(name, Math.max(half, Math.min(textX + outward, this.width - half)), textY + 4);
  }
}

// Returns the id and the place on the canvas of everyone in view. `framed` are the ids to keep in it.
function drawFloor(canvas, { people, newcomer, members, framed = [newcomer, ...members] }, snapshot, ring) {
  const cast = people.filter(([id]) => framed.includes(id));
  const floor = new Floor(canvas, cast.length ? cast : people);
  floor.drawGrid();
  if (ring) floor.drawRing(ring);
  const places = [];
  for (const [id, rows] of people) {
    const role = id === newcomer ? "newcomer" : members.includes(id) ? "ink" : "unknown";
    const pose = poseAt(rows, snapshot);
    const isSeen = pose && snapshot - pose[0] < 1;
    if (!pose || (!isSeen && role === "unknown")) continue;
    floor.ink(role, 0.3);
    floor.path([...rows.filter((row) => row[0] <= snapshot), pose].map((row) => row.slice(1, 3))).stroke();
    if (isSeen) {
      floor.drawBody(pose, role);
      places.push([id, ...floor.screen(pose[1], pose[2])]);
    } else {
      floor.oval(pose[1], pose[2], 15).stroke();
    }
    floor.ink(role, isSeen ? 1 : 0.6);
    floor.drawName(isSeen ? id : `${id} (unseen)`, pose);
  }
  return places;
}

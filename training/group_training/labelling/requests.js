// Calls the server. The secret stays in the address's fragment, which no other site is ever sent.

async function ask(action, values = {}) {
  const headers = { Authorization: `Bearer ${selected("token")}`, "Content-Type": "application/json" };
  let response, reply;
  try {
    response = await fetch("/" + action, { method: "POST", headers, body: JSON.stringify(values) });
    reply = await response.json();
  } catch {
    throw new Error("The server does not answer. Run group-behavior label again; earlier labels are safe.");
  }
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// The people in a span of a recording, or null once `goesOn(shareRead)` is false.
async function fetchClip(span, goesOn) {
  for (;;) {
    const reply = await ask("people", span);
    if (reply.note) throw new Error(reply.note);
    if (reply.people) return reply;
    if (!goesOn(reply.progress)) return null;
  }
}

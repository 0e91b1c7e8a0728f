// A bag's images beside the floor. They are fetched by the second, a little ahead of the player.

const [SECONDS_AHEAD, SECONDS_KEPT] = [5, 45];

class Camera {
  #recording = null;
  #topics = [];
  #topic = null;
  #seconds = new Map();
  #time = 0;
  #last = 0;
  #isFetching = false;

  // `topics` may be empty. Nothing after the time `last` is fetched.
  open(recording, topics, last) {
    const topic = topics.includes(this.#topic) ? this.#topic : topics[0] ?? this.#topic;
    if (recording !== this.#recording || topic !== this.#topic) this.#seconds = new Map();
    [this.#recording, this.#topics, this.#topic, this.#last] = [recording, topics, topic, last];
    byId("camera").hidden = !topics.length;
  }

  next() {
    this.#topic = this.#topics[(this.#topics.indexOf(this.#topic) + 1) % this.#topics.length];
    this.#seconds = new Map();
    this.show(this.#time);
  }

  isReady(time) {
    return !this.#topics.length || this.#seconds.has(Math.floor(time));
  }

  show(time) {
    if (!this.#topics.length) return;
    this.#time = time;
    const now = this.#seconds.get(Math.floor(time));
    const recent = [-2, -1, 0].flatMap((step) => this.#seconds.get(Math.floor(time) + step)?.images ?? []);
    const image = now && (recent.findLast(([taken]) => taken <= time) ?? recent.find(([taken]) => taken < time + 0.1));
    if (image && byId("image").src !== image[1]) byId("image").src = image[1];
    byId("image").hidden = !image;
    const others = this.#topics.length > 1 ? ` (${this.#topics.indexOf(this.#topic) + 1} of ${this.#topics.length})` : "";
    const note = now ? now.note || (image ? "" : "No image at this time.") : "Loading…";
    const caption = `${this.#topic}${others} ${note}`;
    if (byId("caption").textContent !== caption) byId("caption").textContent = caption;
    this.#fetchAhead();
  }

  async #fetchAhead() {
    const seconds = this.#seconds;
    let second = Math.floor(this.#time);
    while (seconds.has(second)) second++;
    if (this.#isFetching || second > Math.min(this.#time + SECONDS_AHEAD, this.#last)) return;
    this.#isFetching = true;
    const request = ask("images", { recording: this.#recording, topic: this.#topic, second });
    seconds.set(second, await request.catch((error) => ({ images: [], note: error.message })));
    if (seconds.size > SECONDS_KEPT) seconds.delete(seconds.keys().next().value);
    this.#isFetching = false;
    this.show(this.#time);
  }
}

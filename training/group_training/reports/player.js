// Moves through time with the #play button and the #scrub slider, in whatever unit a page counts.

class Player {
  first = 0;
  last = 0;
  position = 0;
  rate = 1; // Units a second.
  isPlaying = false;
  #animation = null;

  // `draw(position)` shows a moment. Playing waits while `isReady(position)` is false.
  constructor({ draw, onRest = () => {}, onEnd = () => {}, isReady = () => true }) {
    Object.assign(this, { draw, onRest, onEnd, isReady });
    byId("play").onclick = () => this.toggle();
    byId("scrub").oninput = (event) => this.#stopAt(Number(event.target.value));
    byId("scrub").onchange = () => this.onRest(this.position);
    addEventListener("resize", () => this.show());
  }

  load(first, last, position) {
    Object.assign(this, { first, last });
    Object.assign(byId("scrub"), { min: first, max: last });
    this.#stopAt(position);
  }

  show(position = this.position) {
    byId("scrub").value = this.position = Math.max(this.first, Math.min(position, this.last));
    this.draw(this.position);
  }

  seek(position = this.position) {
    this.#stopAt(position);
    this.onRest(this.position);
  }

  toggle() {
    if (this.isPlaying) this.seek();
    else this.play();
  }

  play(from = this.position < this.last ? this.position : this.first) {
    this.#stopAt(from);
    this.#setPlaying(true);
    let before = null;
    const step = (now) => {
      // A hidden tab gets no frames, and must not skip what it has not shown.
      const next = this.position + (this.rate * Math.min(now - (before ?? now), 250)) / 1000;
      before = now;
      if (this.isReady(Math.min(next, this.last))) this.show(next);
      if (this.position < this.last) {
        this.#animation = requestAnimationFrame(step);
      } else {
        this.seek();
        this.onEnd();
      }
    };
    this.#animation = requestAnimationFrame(step);
  }

  #stopAt(position) {
    cancelAnimationFrame(this.#animation);
    this.#setPlaying(false);
    this.show(position);
  }

  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }
}

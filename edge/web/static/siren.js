// The alarm's sound. It is a looping buffer, because a browser slows the timers of a tab in the background.

const SILENCE_MS = 120000;

export class Siren {
  #audio = new AudioContext();
  #playing = null;
  #silenced = {until: 0, alarms: new Set()};
  #alarms = [];

  constructor(onChange) {
    this.#audio.onstatechange = onChange;
    for (const type of ["click", "keydown"]) addEventListener(type, () => this.#audio.resume(), true);
  }

  get blocked() {
    return this.#audio.state !== "running";
  }

  get sounding() {
    return this.#playing !== null;
  }

  // `alarms` names each one that nobody has acknowledged.
  follow(alarms) {
    this.#alarms = alarms;
    const {until, alarms: heard} = this.#silenced;
    const wanted = alarms.some(alarm => !heard.has(alarm) || performance.now() > until);
    if (wanted && !this.#playing) this.#playing = this.#play([960, 720, 960, 720, 0], 0.25, true);
    if (!wanted && this.#playing) {
      this.#playing.stop();
      this.#playing = null;
    }
  }

  // For a while, on this page only. A new alarm sounds regardless.
  silence() {
    this.#silenced = {until: performance.now() + SILENCE_MS, alarms: new Set(this.#alarms)};
    this.follow(this.#alarms);
  }

  chirp() {
    if (!this.blocked && !this.sounding) this.#play([520, 0, 390], 0.15, false);
  }

  #play(notes, seconds, loop) {
    const rate = this.#audio.sampleRate,
      length = Math.round(seconds * rate);
    const buffer = this.#audio.createBuffer(1, notes.length * length, rate);
    const samples = buffer.getChannelData(0);
    for (let at = 0; at < samples.length; at++) {
      const within = at % length,
        edge = Math.min(1, within / 200, (length - within) / 200);
      const wave = Math.sin((2 * Math.PI * notes[Math.floor(at / length)] * within) / rate);
      samples[at] = 0.5 * edge * Math.tanh(3 * wave);
    }
    const source = new AudioBufferSourceNode(this.#audio, {buffer, loop});
    source.connect(this.#audio.destination);
    source.start();
    return source;
  }
}

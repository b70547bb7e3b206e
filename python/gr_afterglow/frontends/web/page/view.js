// What is shown: a band, a range of levels and a span of time. Looking changes nothing on the server.

import { clamp, middle, width } from "./words.js";

const FEWEST_BINS = 8;
const LIVE_SECONDS = [1, 3600];
const SHORTEST_LOG_SECONDS = 1;
const STEP_DB = 5;

// Moves it inside `limits`, and makes it no narrower than `least`.
function kept(range, limits, least) {
  const size = Math.min(Math.max(width(range), least), width(limits));
  const low = clamp(middle(range) - size / 2, limits[0], limits[1] - size);
  return [low, low + size];
}

function ranked(values, share) {
  const every = Math.ceil(values.length / 2000) | 1;
  const some = values.filter((db, n) => n % every === 0 && !Number.isNaN(db)).sort();
  return some[Math.floor(share * (some.length - 1))];
}

const highest = (values) => values.reduce((most, db) => (db > most ? db : most), -Infinity);

// A round level near it. The one that is shown stays while it is near enough.
const steady = (shown, level) => (Math.abs(level - shown) < 0.9 * STEP_DB ? shown : STEP_DB * Math.round(level / STEP_DB));

export class View {
  isDated = false;
  band = [0, 1];
  binHz = 0;
  extent = [0, 1];
  zoom = null;
  levels = [-120, 0];
  colours = [-120, 0];
  fitsLevels = true;
  liveSeconds = 10;
  // With null, all of the log, and up to its end as that moves on.
  logSeconds = null;
  until = null;
  #noise;
  #peak;

  get freq() {
    return this.zoom ? kept(this.zoom, this.band, FEWEST_BINS * this.binHz) : this.band;
  }

  set freq(range) {
    this.zoom = width(range) < width(this.band) ? kept(range, this.band, FEWEST_BINS * this.binHz) : null;
  }

  get time() {
    if (!this.isDated) return [-this.liveSeconds, 0];
    const end = this.until ?? this.extent[1];
    return [end - (this.logSeconds ?? Math.max(width(this.extent), SHORTEST_LOG_SECONDS)), end];
  }

  set time(range) {
    if (!this.isDated) {
      this.liveSeconds = clamp(width(range), ...LIVE_SECONDS);
      return;
    }
    const [first, last] = this.extent;
    this.logSeconds = clamp(width(range), SHORTEST_LOG_SECONDS, 1e9);
    const until = Math.max(middle(range) + this.logSeconds / 2, Math.min(first + this.logSeconds, last));
    this.until = until < last ? until : null;
  }

  setLevels(range) {
    this.levels = kept(range, [-1200, 1200], 2);
    this.fitsLevels = false;
  }

  showAll() {
    Object.assign(this, { zoom: null, fitsLevels: true });
    if (this.isDated) Object.assign(this, { logSeconds: null, until: null });
  }

  // Fits the levels as the window does, and lets the waterfall's colours go from the noise to the peak.
  follow(traces) {
    const { mean, hold, max } = traces?.lines ?? {};
    const [noise, peak] = mean ? [ranked(mean, 0.2), highest(hold ?? max)] : [];
    if (Number.isFinite(noise + peak)) {
      this.#noise = steady(this.#noise, noise - 3);
      this.#peak = steady(this.#peak, peak + 3);
      const high = this.#peak + STEP_DB;
      if (this.fitsLevels) this.levels = [clamp(this.#noise - 20, high - 160, high - 40), high];
    }
    const [bottom, top] = this.levels;
    const low = Math.max(bottom, Math.min(this.#noise ?? bottom, top - width(this.levels) / 4));
    this.colours = [low, Math.min(top, Math.max(this.#peak ?? top, low + 40))];
  }

  // So that a link, or a reload, shows the same.
  toLink() {
    const [freq_low, freq_high] = this.zoom ?? [];
    const parts = { freq_low, freq_high, ...(this.isDated && { log: this.logSeconds ?? "all", until: this.until }) };
    return new URLSearchParams(Object.entries(parts).filter(([, value]) => value != null)).toString();
  }

  fromLink(text) {
    const parts = new URLSearchParams(text);
    const number = (name) => (Number.isFinite(parseFloat(parts.get(name))) ? parseFloat(parts.get(name)) : null);
    const [low, high, seconds, until] = ["freq_low", "freq_high", "log", "until"].map(number);
    this.zoom = low !== null && high > low ? [low, high] : null;
    this.logSeconds = seconds && clamp(seconds, SHORTEST_LOG_SECONDS, 1e9);
    this.until = until && clamp(until, 0, 1e10);
    this.isDated = parts.has("log");
  }
}

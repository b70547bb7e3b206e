// The log, as a scene. It asks for one view at a time, and then for the latest that is wanted.

import { addBytePlanes, describe, get, levelsOf, tracesOf, unpack } from "./protocol.js";
import { duration, utc } from "./words.js";

const AGAIN_MS = 2000;
const STALE_SECONDS = 15;

export class Past {
  scene = {};
  about = null;
  status = null;
  trouble = "";
  isWatched = false;
  #isBusy = false;
  #isDue = false;
  #shown = "";

  // `viewFor` gives what to ask for, now that `about` is fresh.
  constructor(viewFor, onChange, shouldGrow) {
    Object.assign(this, { viewFor, onChange, shouldGrow });
    setInterval(() => this.refresh(), AGAIN_MS);
  }

  async refresh() {
    this.#isDue = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#isDue && this.isWatched) {
      this.#isDue = false;
      try {
        await this.#fetch();
        this.trouble = "";
      } catch (error) {
        this.trouble = describe(error);
      }
      this.onChange();
    }
    this.#isBusy = false;
  }

  async #fetch() {
    const before = this.about?.span && this.viewFor();
    this.about = await (await get("log", before ? { start: before.start, end: before.end } : {})).json();
    const { span, band, bin_hz, amiss, now } = this.about;
    if (this.shouldGrow && now - span?.[1] > STALE_SECONDS) amiss.unshift(`the log ends ${duration(now - span[1])} ago`);
    if (!span) {
      this.status = { usual: [], amiss, remark: "the log is still empty" };
      return;
    }
    this.status = { usual: [], ...this.status, band, bin_hz, amiss };
    const view = this.viewFor();
    const wanted = JSON.stringify([view, Math.min(span[1], view.end)]);
    if (wanted === this.#shown) return;
    const packet = await unpack(await (await get("log/view", view)).arrayBuffer());
    this.#shown = wanted;
    this.#take(view, packet);
  }

  #take({ start, end, freq_low, freq_high, columns, lines }, { header, parts }) {
    const freq = [freq_low, freq_high];
    const tenths = addBytePlanes(new Int16Array(2 * columns), parts.traces);
    this.scene = {
      picture: header.picture && { freq, columns, ...header.picture, shades: parts.shades },
      traces: { freq, columns, lines: tracesOf(["max", "mean"], tenths) },
      waterfall: { freq, columns, lines, time: [start, end], db: levelsOf(parts.waterfall, header.waterfall) },
      gaps: header.gaps,
    };
    const { unit, left_out: leftOut, row_seconds } = header;
    const logged = `${duration(this.about.span[1] - this.about.span[0])} logged`;
    const notes = leftOut.map((each) => `not shown: ${each}`);
    const [first, last] = header.picture?.time ?? [];
    if (Math.max(start - first, last - end) > (end - start) / 10) notes.unshift(`the density is of ${utc(first)} to ${utc(last)}`);
    Object.assign(this.status, {
      unit: unit || "dB",
      usual: unit ? [unit, `rows of up to ${duration(row_seconds)}`, logged] : [logged],
      remark: unit ? notes.join("; ") : "nothing was logged here",
    });
  }
}

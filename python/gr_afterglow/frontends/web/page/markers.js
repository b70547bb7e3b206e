// Markers on the uppermost trace that is shown, and what they read.

import { $, element } from "./dom.js";
import { decibels, engineering, hertz, width } from "./words.js";

const MOST = 6;
const SNAP_PIXELS = 20;
const PREFERRED = ["hold", "max", "live", "mean", "min"];

export const columnAt = ({ freq, columns }, hz) => Math.floor(((hz - freq[0]) / width(freq)) * columns);

export class Markers {
  list = [];
  #traces = null;
  #name = "";

  constructor(onChange) {
    this.onChange = onChange;
  }

  add(pane, x) {
    const [traces, db] = [this.#traces, this.#traces?.lines[this.#name]];
    if (!db) return;
    let best = columnAt(traces, pane.hzAt(x));
    const [first, last] = [x - SNAP_PIXELS, x + SNAP_PIXELS].map((at) => columnAt(traces, pane.hzAt(at)));
    for (let n = first; n <= last; n++) if (db[n] > db[best]) best = n;
    for (const side of [-1, 1]) while (db[best + side] > db[best]) best += side;
    if (!Number.isFinite(db[best])) return;
    const step = width(traces.freq) / traces.columns;
    const hz = traces.freq[0] + (best + 0.5) * step;
    const others = this.list.filter((each) => Math.abs(each.hz - hz) > step / 2).slice(1 - MOST);
    let number = 1;
    while (others.some((each) => each.number === number)) number++;
    this.set([...others, { number, hz, step }]);
  }

  set(list) {
    this.list = list;
    $("markers").hidden = !list.length;
    $("markers").replaceChildren(...list.map((marker) => {
      const onclick = () => this.set(this.list.filter((each) => each !== marker));
      const remove = element("button", { onclick, ariaLabel: "Remove the marker" }, "×");
      return element("div", {}, ...[`M${marker.number}`, "", "", ""].map((text) => element("span", {}, text)), remove);
    }));
    this.onChange();
  }

  read(traces, hidden, unit) {
    this.#traces = traces;
    this.#name = PREFERRED.find((name) => traces?.lines[name] && !hidden.has(name)) ?? "";
    const db = traces?.lines[this.#name];
    this.list.forEach((marker, n) => {
      marker.db = db?.[columnAt(traces, marker.hz)] ?? NaN;
      const [first, cells] = [this.list[0], $("markers").children[n].children];
      cells[1].textContent = hertz(marker.hz, marker.step);
      cells[2].textContent = `${decibels(marker.db, unit)} ${this.#name}`;
      cells[3].textContent = n ? `Δ ${engineering(marker.hz - first.hz, "Hz")}, ${decibels(marker.db - first.db)}` : "";
    });
  }
}

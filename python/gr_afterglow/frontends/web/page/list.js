// The log's signals, events or gaps that lie in the view.

import { $, element, setText } from "./dom.js";
import { address, describe, get } from "./protocol.js";
import { decibels, duration, engineering, hertz, utc } from "./words.js";

const CAUSES = { lost: "samples lost", bad: "bad spectra", stopped: "not running", unwritten: "not written" };

function downloads({ capture }) {
  const link = (part, text) => element("a", {
    href: address(`log/captures/${encodeURIComponent(capture)}.sigmf-${part}`),
    download: "",
    title: `The capture's .sigmf-${part}`,
    onclick: (event) => event.stopPropagation(),
  }, text);
  return capture ? [link("data", "IQ"), link("meta", "meta")] : [];
}

const bandOf = (entry) => entry.freq_high - entry.freq_low;
const TIME = ["UTC", (entry) => utc(entry.time, 2).slice(5)];
const LENGTH = ["Length", (entry) => duration(entry.duration) + (entry.ongoing ? "+" : "")];
const WIDTH = ["Width", (entry) => engineering(bandOf(entry), "Hz", 3), "optional"];
// Each is a heading, what fills its cells, and a class.
const COLUMNS = {
  signals: [
    TIME,
    ["Centre", (entry) => (entry.dc ? "DC " : "") + hertz(entry.center_freq, bandOf(entry) / 10)],
    WIDTH,
    LENGTH,
    ["Power", (entry) => decibels(entry.power_db, entry.unit), "optional"],
    ["Capture", downloads],
  ],
  events: [
    TIME,
    ["Peak", (entry) => hertz(entry.peak_freq, bandOf(entry) / 10)],
    WIDTH,
    LENGTH,
    ["Level", (entry) => decibels(entry.peak_db, entry.unit), "optional"],
    ["Capture", downloads],
  ],
  gaps: [
    TIME,
    LENGTH,
    ["Cause", (entry) => CAUSES[entry.cause] ?? entry.cause],
    ["Samples", (entry) => (entry.lost_samples ? entry.lost_samples.toLocaleString("en") : "")],
  ],
};

const keyOf = (entry) => `${entry.time} ${entry.number ?? entry.peak_freq}`;

export class List {
  entries = [];
  #chosen = "";
  #query = null;
  #next = null;
  #asked = "";
  #request = 0;

  constructor(onChoice, onChange) {
    Object.assign(this, { onChoice, onChange });
    $("table").onchange = () => this.#load({});
    $("more").onclick = () => this.#load(this.#next);
  }

  get boxes() {
    return $("list").hidden ? [] : this.entries.filter((entry) => "freq_low" in entry);
  }

  get chosen() {
    return this.entries.find((entry) => keyOf(entry) === this.#chosen);
  }

  // If only the log has grown, rows stay put while they are being read.
  show(query, hasMoved) {
    const isBeingRead = $("entries").matches(":hover") || $("entries").closest(".scroller").scrollTop > 0;
    if ($("list").hidden || JSON.stringify(query) === this.#asked || (isBeingRead && !hasMoved)) return;
    [this.#query, this.#asked] = [query, JSON.stringify(query)];
    this.#load({});
  }

  async #load(after) {
    const [table, request] = [$("table").value, ++this.#request];
    if (!this.#query) return;
    try {
      const found = await (await get(`log/${table}`, { ...this.#query, ...after })).json();
      if (request !== this.#request) return;
      this.entries = "until" in after ? this.entries.concat(found.entries) : found.entries;
      this.entries.sort((one, other) => other.time - one.time);
      this.#next = found.next;
      this.#fill(table);
      this.onChange();
    } catch (error) {
      this.#asked = "";
      setText("count", describe(error));
    }
  }

  #fill(table) {
    const columns = COLUMNS[table];
    const cells = (tag, fill) => columns.map((column) => element(tag, { className: column[2] ?? "" }, ...[fill(column)].flat()));
    $("heads").replaceChildren(element("tr", {}, ...cells("th", ([heading]) => heading)));
    $("entries").replaceChildren(...this.entries.map((entry) => {
      const onclick = () => {
        this.#chosen = keyOf(entry);
        this.#fill(table);
        this.onChoice(entry);
      };
      const row = element("tr", { onclick }, ...cells("td", ([, write]) => write(entry)));
      row.setAttribute("aria-selected", keyOf(entry) === this.#chosen);
      return row;
    }));
    setText("count", `${this.#next ? "the latest " : ""}${this.entries.length} listed`);
    $("more").hidden = !this.#next;
    $("csv").href = address(`log/${table}.csv`, this.#query);
  }
}

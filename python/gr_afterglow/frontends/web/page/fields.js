// The view as numbers that can be typed, and the server's controls.

import { $, element, setText } from "./dom.js";
import { duration, engineering, hertz, middle, readDuration, readFrequency, readNumber, readUtc, utc, width } from "./words.js";

const around = (centre, size) => [centre - size / 2, centre + size / 2];
const positive = (read) => (text) => (read(text) > 0 ? read(text) : NaN);
const tenths = (db) => `${Number(db.toFixed(1))} dB`;

// For each: how it is written, read and applied.
const FIELDS = {
  centre: [
    (view) => hertz(middle(view.freq) + (view.zoom ? 0 : view.binHz / 2), width(view.freq) / 2000),
    (text, view) => {
      const hz = readFrequency(text, middle(view.band));
      return hz >= view.band[0] && hz <= view.band[1] ? hz : NaN;
    },
    (view, hz) => {
      const room = 2 * Math.min(hz - view.band[0], view.band[1] - hz);
      view.freq = around(hz, Math.min(width(view.freq), Math.abs(room)));
    },
  ],
  span: [(view) => engineering(width(view.freq), "Hz"), positive(readNumber), (view, hz) => (view.freq = around(middle(view.freq), hz))],
  ref: [(view) => tenths(view.levels[1]), readNumber, (view, db) => view.setLevels([db - width(view.levels), db])],
  range: [(view) => tenths(width(view.levels)), positive(readNumber), (view, db) => view.setLevels([view.levels[1] - db, view.levels[1]])],
  seconds: [(view) => duration(width(view.time)), positive(readDuration), (view, s) => (view.time = [view.time[1] - s, view.time[1]])],
  until: [
    (view) => (view.isDated ? utc(view.time[1]) : ""),
    (text, view) => readUtc(text, view.time[1]),
    (view, time) => {
      const seconds = Math.min(width(view.time), time - view.extent[0]);
      view.time = [time - Math.max(seconds, 0), time];
    },
  ],
};

export function watchFields(view, onChange) {
  for (const [id, [, read, apply]] of Object.entries(FIELDS)) {
    $(id).onfocus = () => $(id).select();
    $(id).onblur = () => $(id).removeAttribute("aria-invalid");
    $(id).onchange = () => {
      const value = read($(id).value, view);
      $(id).setAttribute("aria-invalid", !Number.isFinite(value));
      if (!Number.isFinite(value)) return;
      apply(view, value);
      $(id).blur();
      onChange();
    };
  }
}

export function showFields(view) {
  for (const [id, [write]] of Object.entries(FIELDS)) {
    if ($(id) !== document.activeElement && $(id).value !== write(view)) $(id).value = write(view);
  }
}

// A log of several tunings can be wide and nearly empty, so each can be chosen.
export function showTunings(tunings, onChoice) {
  const names = ["Tuning\u2026", ...tunings.map((edges) => `${engineering(width(edges), "Hz")} at ${engineering(middle(edges), "Hz", 5)}`)];
  const list = $("tunings");
  list.hidden = tunings.length < 2;
  if (list === document.activeElement || list.textContent === names.join("")) return;
  list.replaceChildren(...names.map((name) => new Option(name)));
  list.onchange = () => {
    if (list.selectedIndex) onChoice(tunings[list.selectedIndex - 1]);
    list.selectedIndex = 0;
    list.blur();
  };
}

export function showControls(controls, send) {
  const box = $("controls");
  if (box.children.length !== controls.length) {
    box.replaceChildren(...controls.map(({ name, label, choices }) => {
      const field = element(choices.length ? "select" : "input", { name }, ...choices.map((each) => new Option(each)));
      field.onchange = () => {
        const number = (name === "center_freq" ? readFrequency : readNumber)(field.value, Infinity);
        setText("refusal", "");
        send({ type: "set", name, value: Number.isNaN(number) ? field.value : number });
        field.blur();
      };
      return element("label", {}, label, field);
    }));
  }
  controls.forEach(({ value }, n) => {
    const field = box.children[n].lastChild;
    if (field !== document.activeElement) field.value = value;
  });
}

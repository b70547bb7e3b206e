// Joins the sources of scenes, the view and the page's parts.

import { $, element, press, setText } from "./dom.js";
import { showControls, showFields, showTunings, watchFields } from "./fields.js";
import { watchGestures } from "./gestures.js";
import { List } from "./list.js";
import { Live } from "./live.js";
import { columnAt, Markers } from "./markers.js";
import { Past } from "./past.js";
import { Plots } from "./plots.js";
import { describe, get } from "./protocol.js";
import { View } from "./view.js";
import { decibels, hertz, middle, utc, width } from "./words.js";

const MOST_COLUMNS = 2048;
const MOST_LINES = 1024;
const SETTLE_MS = 120;
const BETWEEN = "  ·  ";

async function askAbout() {
  for (;;) {
    try {
      return await (await get("about")).json();
    } catch (error) {
      setText("alarm", describe(error));
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

const about = await askAbout();
const view = new View();
const plots = new Plots($("plots"), about);
const hidden = new Set(["min"]);
const markers = new Markers(redraw);
const list = new List(goTo, redraw);
const live = about.has_live ? new Live(redraw, (text) => setText("refusal", text)) : null;
const past = about.has_log ? new Past(pastView, onPast, about.has_live) : null;
let paused = null;
let pointer = null;
let isDrawDue = false;
let settling = 0;
let hasMoved = true;
// After a click in the list it stays as it is, until the view is moved in another way.
let isListKept = false;

const source = () => (view.isDated ? past : (paused ?? live));

function followSource() {
  const { status } = source();
  if (status?.band) Object.assign(view, { band: status.band, binHz: status.bin_hz });
  view.extent = past?.about?.span ?? view.extent;
}

// No more than there are pixels, or the browser would drop some, and a burst with them.
function size() {
  const { wide, high } = plots.waterfall;
  const columns = Math.floor(wide * Math.min(devicePixelRatio, 2));
  return { columns: Math.min(columns, MOST_COLUMNS), lines: Math.min(Math.floor(high * Math.min(devicePixelRatio, 1)), MOST_LINES) };
}

function pastSpans() {
  followSource();
  const [[start, end], [freq_low, freq_high]] = [view.time, view.freq];
  return { start, end, freq_low, freq_high };
}

function pastView() {
  return { ...pastSpans(), ...size() };
}

function onPast() {
  if (view.isDated && past.about?.span && !isListKept) list.show(pastSpans(), hasMoved);
  hasMoved = false;
  redraw();
}

function ask() {
  const [freq_low, freq_high] = view.zoom ? view.freq : [];
  live?.setWatched(!view.isDated && !paused && !document.hidden);
  live?.setView({ freq_low, freq_high, seconds: view.liveSeconds, ...size() });
  if (past) {
    past.isWatched = view.isDated && !document.hidden;
    hasMoved = true;
    past.refresh();
  }
  // This also takes the token out of the address.
  history.replaceState(null, "", location.pathname + (view.toLink() && `#${view.toLink()}`));
}

function onViewChange(keepsList = false) {
  isListKept = keepsList;
  clearTimeout(settling);
  settling = setTimeout(ask, SETTLE_MS);
  redraw();
}

function redraw() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function draw() {
  isDrawDue = false;
  const { scene, status } = source();
  followSource();
  showParts(scene, status);
  if (!status?.band) return;
  view.follow(scene.traces);
  markers.read(scene.traces, hidden, status.unit);
  plots.draw(scene, view, { hidden, markers: markers.list, boxes: list.boxes, chosen: list.chosen });
  showFields(view);
  setText("readout", pointer ? readout(scene, status.unit) : "");
}

function showParts(scene, status) {
  const { trouble } = view.isDated ? past : live;
  const title = about.title || past?.about?.source || "Afterglow";
  document.title = title;
  setText("title", title);
  setText("alarm", trouble || status?.alarm || "");
  setText("remark", status?.remark ?? "");
  setText("amiss", status?.amiss.join(BETWEEN) ?? "");
  setText("usual", status?.usual.join(BETWEEN) ?? "");
  for (const [name, holds] of Object.entries({ log: view.isDated, live: !view.isDated, stale: trouble })) {
    document.body.classList.toggle(name, Boolean(holds));
  }
  const pressed = { "show-live": !view.isDated, "show-log": view.isDated, pause: !!paused, "show-list": !$("list").hidden };
  for (const [id, isPressed] of Object.entries(pressed)) press($(id), isPressed);
  for (const button of $("presets").children) press(button, view.logSeconds === (Number(button.dataset.seconds) || null));
  $("show-control").hidden = view.isDated || !live?.status?.controls.length;
  if ($("control").open) showControls(live.status.controls, (fields) => live.command(fields));
  showTunings(past?.about?.tunings ?? [], (edges) => {
    view.freq = edges;
    onViewChange();
  });
  showLegend(Object.keys(scene.traces?.lines ?? {}));
}

function showLegend(names) {
  if ($("legend").textContent === names.join("")) return;
  $("legend").replaceChildren(...names.map((name) => {
    const button = element("button", {}, name);
    button.style.color = plots.traceColours[name];
    button.onclick = () => {
      if (!hidden.delete(name)) hidden.add(name);
      press(button, !hidden.has(name));
      redraw();
    };
    press(button, !hidden.has(name));
    return button;
  }));
}

function readout({ waterfall: rows }, unit) {
  const { x, y, isUpper } = pointer;
  const pane = isUpper ? plots.spectrum : plots.waterfall;
  if (x < pane.left || x >= pane.right || y < pane.top || y >= pane.bottom) return "";
  const [hz, value] = [pane.hzAt(x), pane.valueAt(y)];
  const place = hertz(hz, width(view.freq) / pane.wide);
  if (isUpper || !rows) return [place, decibels(isUpper ? value : NaN, unit)].join(BETWEEN);
  const [line, column] = [Math.floor(((rows.time[1] - value) / width(rows.time)) * rows.lines), columnAt(rows, hz)];
  const db = column >= 0 && column < rows.columns ? rows.db[line * rows.columns + column] : NaN;
  return [view.isDated ? `${utc(value, 1)} UTC` : `${value.toFixed(2)} s`, place, decibels(db, unit)].join(BETWEEN);
}

function goTo(entry) {
  const around = (low, high, least) => {
    const half = Math.max(1.5 * (high - low), least / 2);
    return [middle([low, high]) - half, middle([low, high]) + half];
  };
  view.time = around(entry.time, entry.time + entry.duration, 10);
  if ("freq_low" in entry) view.freq = around(entry.freq_low, entry.freq_high, 200 * view.binHz);
  onViewChange(true);
}

function setMode(isDated) {
  view.isDated = live && past ? isDated : !live;
  if (!view.isDated) $("list").hidden = true;
  onViewChange();
}

function togglePause() {
  paused = paused || view.isDated ? null : { scene: live.scene, status: live.status };
  onViewChange();
}

function showAll() {
  view.showAll();
  onViewChange();
}

// The value that was at the pixel `from` comes to `to`.
function changed(range, valueAt, { from, to, factor }) {
  return range.map((edge) => valueAt(from) + (edge - valueAt(to)) * factor);
}

function point(pane, place) {
  pointer = pane && { ...place, isUpper: pane === plots.spectrum };
  redraw();
}

watchGestures($("plots"), plots, {
  across(pane, change) {
    pane.across = view.freq;
    view.freq = changed(view.freq, pane.hzAt, change);
    onViewChange();
  },
  up(pane, change) {
    const isUpper = pane === plots.spectrum;
    pane.up = isUpper ? view.levels : view.time;
    if (isUpper) view.setLevels(changed(pane.up, pane.valueAt, change));
    else view.time = changed(pane.up, pane.valueAt, change);
    onViewChange();
  },
  tap(pane, place) {
    if (pane === plots.spectrum && pane.across) markers.add(pane, place.x);
    point(pane, place);
  },
  hover: point,
});
watchFields(view, onViewChange);

const CLICKS = {
  "show-live": () => setMode(false),
  "show-log": () => setMode(true),
  "show-list"() {
    $("list").hidden = !$("list").hidden;
    setMode(true);
  },
  "show-control"() {
    $("control").showModal();
    redraw();
  },
  "show-fields": () => document.body.classList.toggle("has-fields"),
  "show-help": () => $("help").showModal(),
  auto: showAll,
  pause: togglePause,
  reset: () => live.command({ type: "reset" }),
};
const KEYS = { a: showAll, " ": togglePause, Escape: () => markers.set([]) };
for (const [id, onclick] of Object.entries(CLICKS)) $(id).onclick = onclick;
for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();
$("presets").onclick = ({ target }) => {
  Object.assign(view, { logSeconds: Number(target.dataset.seconds) || null, until: null });
  onViewChange();
};
document.onkeydown = (event) => {
  const isTaken = event.target.closest("input, select, dialog") || event.ctrlKey || event.metaKey;
  if (isTaken || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
};
document.onvisibilitychange = ask;
new ResizeObserver(() => {
  plots.layOut();
  draw();
  onViewChange(isListKept);
}).observe($("stage"));

function followLink() {
  view.fromLink(location.hash.slice(1));
  setMode(view.isDated);
}

window.onhashchange = followLink;
$("modes").hidden = !(live && past);
$("show-list").hidden = !past;
followLink();

// Turns the mouse and fingers into moves, zooms and taps.

import { clamp } from "./words.js";

const TAP_PIXELS = 6;
// Two fingers must be this far apart along an axis to zoom it.
const PINCH_PIXELS = 40;

// A change takes the pixel `from` to `to`, and multiplies the range that is shown by `factor`.
export function watchGestures(canvas, plots, { across, up, tap, hover }) {
  const fingers = new Map();
  let pane;
  let travel;
  const place = (event) => ({ x: event.offsetX, y: event.offsetY });
  const paneAt = ({ y }) => (y < plots.waterfall.top ? plots.spectrum : plots.waterfall);

  function measure(axis) {
    const [one, other = one] = [...fingers.values()].map((finger) => finger[axis]);
    return { centre: (one + other) / 2, spread: Math.abs(one - other) };
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, place(event));
    if (fingers.size === 1) [pane, travel] = [paneAt(place(event)), { x: 0, y: 0 }];
    else travel = { x: Infinity, y: Infinity };
  };

  canvas.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return hover(paneAt(place(event)), place(event));
    const before = { x: measure("x"), y: measure("y") };
    fingers.set(event.pointerId, place(event));
    for (const [axis, change] of [["x", across], ["y", up]]) {
      const [from, to] = [before[axis], measure(axis)];
      const factor = Math.min(from.spread, to.spread) > PINCH_PIXELS ? from.spread / to.spread : 1;
      travel[axis] += Math.abs(to.centre - from.centre);
      if (travel[axis] > TAP_PIXELS) change(pane, { from: from.centre, to: to.centre, factor });
    }
  };

  canvas.onpointerup = (event) => {
    const wasDown = fingers.delete(event.pointerId);
    if (wasDown && Math.max(travel.x, travel.y) <= TAP_PIXELS) tap(pane, place(event));
  };
  canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
  canvas.onpointerleave = (event) => event.pointerType === "mouse" && hover(null);

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const at = place(event);
    const pixels = (event.deltaY || event.deltaX) * (event.deltaMode ? 30 : 1);
    const factor = Math.exp(clamp(pixels, -300, 300) / 400);
    if (event.shiftKey || at.x < plots.spectrum.left) up(paneAt(at), { from: at.y, to: at.y, factor });
    else across(paneAt(at), { from: at.x, to: at.x, factor });
  }, { passive: false });
}

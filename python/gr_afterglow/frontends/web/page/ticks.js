// Where an axis has its ticks, and what they say.

import { hertz, utc, width } from "./words.js";

const DAY = 86400;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
}

function ticksEvery(step, range, write) {
  const first = Math.ceil(range[0] / step);
  const length = Math.min(Math.floor(range[1] / step) - first + 1, 100);
  return Array.from({ length }, (_, n) => (first + n) * step + 0).map((at) => ({ at, text: write(at) }));
}

const decimalsFor = (step) => Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));

export function levelTicks(range, pixels) {
  const step = roundStep((width(range) * 26) / pixels);
  return ticksEvery(step, range, (db) => db.toFixed(decimalsFor(step)));
}

export function frequencyTicks(range, pixels, letterPixels) {
  const largest = Math.max(...range.map(Math.abs));
  const room = letterPixels * hertz(-largest, width(range) / 4).length;
  const step = roundStep((width(range) * room) / pixels);
  return ticksEvery(step, range, (hz) => hertz(hz, step, largest));
}

// Dated times are UTC, and the others count back from now.
export function timeTicks(range, pixels, isDated) {
  const least = (width(range) * 36) / pixels;
  const step = least < 1 ? roundStep(least) : CLOCK_STEPS.find((each) => each >= least) ?? DAY * roundStep(Math.max(least / DAY, 1));
  const decimals = decimalsFor(step);
  return ticksEvery(step, range, (time) => {
    if (!isDated) return step >= 60 ? `${time / 60} min` : `${time.toFixed(decimals)} s`;
    if (step >= 60) return time % DAY ? utc(time).slice(11, 16) : utc(time).slice(5, 10);
    return utc(time, decimals).slice(decimals ? 14 : 11);
  });
}

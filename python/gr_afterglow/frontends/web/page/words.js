// Numbers and times, as people read and type them.

const PREFIXES = { "-6": "µ", "-3": "m", 0: "", 3: "k", 6: "M", 9: "G", 12: "T" };
const FACTORS = { "": 1, k: 1e3, m: 1e6, g: 1e9 };
const SECONDS = { "": 1, s: 1, ms: 1e-3, min: 60, h: 3600, d: 86400, day: 86400, days: 86400, week: 604800, weeks: 604800 };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const width = (range) => range[1] - range[0];
export const middle = (range) => (range[0] + range[1]) / 2;

function exponentOf(value) {
  return clamp(3 * Math.floor(Math.log10(Math.abs(value) || 1) / 3), -6, 12);
}

export function engineering(value, unit, digits = 4) {
  const rounded = Number(value.toPrecision(digits));
  const exponent = exponentOf(rounded);
  return `${Number((rounded / 10 ** exponent).toPrecision(digits))} ${PREFIXES[exponent]}${unit}`;
}

// With the digits that tell apart frequencies `step` apart, in a unit that suits `largest`.
export function hertz(hz, step, largest = hz) {
  const exponent = clamp(exponentOf(largest), 0, step < 1e8 ? 6 : 9);
  const decimals = clamp(Math.ceil(exponent - Math.log10(step) - 1e-9), 0, 12);
  return `${(hz / 10 ** exponent).toFixed(decimals)} ${PREFIXES[exponent]}Hz`;
}

export function duration(seconds) {
  const [name, size] = [["d", 86400], ["h", 3600], ["min", 60]].find(([, s]) => seconds >= 2 * s) ?? [];
  return name ? `${Number((seconds / size).toPrecision(3))} ${name}` : engineering(seconds, "s", 3);
}

export function utc(seconds, decimals = 0) {
  const text = new Date(Math.round(seconds * 1000)).toISOString().replace("T", " ");
  return text.slice(0, decimals ? 20 + decimals : 19);
}

export const decibels = (db, unit = "dB") => (Number.isFinite(db) ? `${db.toFixed(1)} ${unit}` : "–");

function quantity(text) {
  const found = /^([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([a-z/]*)$/i.exec(text.trim());
  return found ? [Number(found[1]), found[2].toLowerCase()] : [NaN, ""];
}

// Each of these gives NaN for what it cannot read.

export function readNumber(text) {
  const [value, unit] = quantity(text);
  return value * FACTORS[unit.replace(/(hz|s\/s|db.*)$/, "")];
}

// As in the window, a bare number under 10000 is in MHz, unless the band itself is that low.
export function readFrequency(text, near) {
  const [value, unit] = quantity(text);
  return !unit && Math.abs(value) < 1e4 && Math.abs(near) >= 1e6 ? value * 1e6 : readNumber(text);
}

export function readDuration(text) {
  const [value, unit] = quantity(text);
  return value * SECONDS[unit];
}

// A time with no date is on the day of `near`.
export function readUtc(text, near) {
  const found = /^(\d{4}-\d\d-\d\d)?[ T]?(\d\d:\d\d(?::[\d.]+)?)?(Z|[-+]\d\d:\d\d)?$/.exec(text.trim());
  const [all, day = utc(near).slice(0, 10), time = "00:00", zone = "Z"] = found ?? [];
  return all ? Date.parse(`${day}T${time}${zone}`) / 1000 : NaN;
}

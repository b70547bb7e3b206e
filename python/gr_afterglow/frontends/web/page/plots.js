// Draws a scene: persistence and traces above a waterfall.

import { frequencyTicks, levelTicks, timeTicks } from "./ticks.js";
import { clamp, width } from "./words.js";

const PLOT = "#05060a";
const FAINT = "#8f97ab";
const ACCENT = "#ffc861";
const ALARM = "#ff5f6d";
const SPECTRUM_SHARE = 0.44;
const BETWEEN = 24;
const FEW_BOXES = 50;

// A rectangle of the canvas, and the ranges that it shows. `up` ascends from its bottom.
class Pane {
  constructor(left, top, wide, high) {
    Object.assign(this, { left, top, wide, high, right: left + wide, bottom: top + high });
  }
  x = (hz) => this.left + ((hz - this.across[0]) / width(this.across)) * this.wide;
  y = (value) => this.bottom - ((value - this.up[0]) / width(this.up)) * this.high;
  hzAt = (x) => this.across[0] + ((x - this.left) / this.wide) * width(this.across);
  valueAt = (y) => this.up[0] + ((this.bottom - y) / this.high) * width(this.up);
}

const packed = (colours) => new Uint32Array(Uint8Array.from(colours.flatMap((rgb) => [...rgb, 255])).buffer);

// An off-screen image, which is coloured again only when its key changes.
class Bitmap {
  canvas = document.createElement("canvas");
  key = [];

  paint(key, wide, high, fill) {
    if (key.every((part, n) => part === this.key[n])) return this.canvas;
    this.key = key;
    if (this.image?.width !== wide || this.image.height !== high) {
      Object.assign(this.canvas, { width: wide, height: high });
      this.image = new ImageData(wide, high);
    }
    fill(new Uint32Array(this.image.data.buffer));
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    return this.canvas;
  }
}

export class Plots {
  #bitmaps = { picture: new Bitmap(), waterfall: new Bitmap(), densityBar: new Bitmap(), levelBar: new Bitmap() };

  constructor(canvas, about) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.densityColours = packed(about.density_colours);
    this.levelColours = packed(about.level_colours);
    this.traceColours = { ...about.trace_colours, max: about.trace_colours.hold };
    this.layOut();
  }

  layOut() {
    const { clientWidth: wide, clientHeight: high } = this.canvas;
    this.canvas.width = Math.round(wide * devicePixelRatio);
    this.canvas.height = Math.round(high * devicePixelRatio);
    this.hasBars = wide > 600;
    const [left, right] = this.hasBars ? [62, 54] : [52, 2];
    const across = Math.max(wide - left - right, 20);
    const upper = Math.max(Math.round((high - BETWEEN) * SPECTRUM_SHARE), 20);
    this.spectrum = new Pane(left, 4, across, upper);
    this.waterfall = new Pane(left, 4 + upper + BETWEEN, across, Math.max(high - upper - BETWEEN - 6, 20));
  }

  draw(scene, view, extras) {
    const { pen, spectrum, waterfall } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.font = `${this.hasBars ? 12 : 10.5}px system-ui, "DejaVu Sans", sans-serif`;
    pen.textBaseline = "middle";
    pen.imageSmoothingEnabled = false;
    Object.assign(spectrum, { across: view.freq, up: view.levels });
    Object.assign(waterfall, { across: view.freq, up: view.time });
    const across = frequencyTicks(view.freq, spectrum.wide, this.hasBars ? 8.5 : 6.2);
    const levels = levelTicks(view.levels, spectrum.high);
    this.#within(spectrum, () => {
      if (scene.picture) this.#drawPicture(scene.picture);
      this.#drawGrid(across, levels);
      if (scene.traces) this.#drawTraces(scene.traces, extras.hidden);
      extras.markers.forEach((marker) => this.#drawMarker(marker));
    });
    this.#within(waterfall, () => {
      if (scene.waterfall) this.#drawWaterfall(scene.waterfall, view.colours);
      scene.gaps?.forEach((gap) => this.#drawGap(gap));
      // Many boxes that are hardly a line high would only hide the waterfall.
      const least = extras.boxes.length > FEW_BOXES ? (4 * width(view.time)) / waterfall.high : 0;
      for (const box of extras.boxes) {
        if (box.duration >= least || box === extras.chosen) this.#drawBox(box, box === extras.chosen);
      }
    });
    this.#labelAcross(across);
    this.#labelUp(spectrum, levels, spectrum.left - 6, "right");
    this.#labelUp(waterfall, timeTicks(view.time, waterfall.high, view.isDated), waterfall.left - 5, "right");
    if (this.hasBars) this.#drawBars(scene.picture?.faintest, view.colours);
  }

  #within(pane, draw) {
    const { pen } = this;
    pen.save();
    pen.beginPath();
    pen.rect(pane.left, pane.top, pane.wide, pane.high);
    pen.clip();
    pen.fillStyle = PLOT;
    pen.fill();
    draw();
    pen.restore();
  }

  #place(pane, image, across, up) {
    const [left, top] = [pane.x(across[0]), pane.y(up[1])];
    this.pen.drawImage(image, left, top, pane.x(across[1]) - left, pane.y(up[0]) - top);
  }

  #drawPicture({ shades, columns, freq, db }) {
    const levels = shades.length / columns;
    // Where rows share a pixel the brightest is drawn, or a thin trace would have holes.
    const pixels = (this.spectrum.high * devicePixelRatio * width(db)) / width(this.spectrum.up);
    const rows = clamp(Math.floor(pixels), 1, levels);
    const image = this.#bitmaps.picture.paint([shades, rows], columns, rows, (out) => {
      out.fill(0);
      for (let level = 0; level < levels; level++) {
        const to = (rows - 1 - Math.floor(((level + 0.5) * rows) / levels)) * columns;
        for (let n = 0; n < columns; n++) out[to + n] = Math.max(out[to + n], shades[level * columns + n]);
      }
      for (let n = 0; n < out.length; n++) out[n] = this.densityColours[out[n]];
    });
    this.#place(this.spectrum, image, freq, db);
  }

  #drawWaterfall({ db, columns, lines, freq, time }, [low, high]) {
    const image = this.#bitmaps.waterfall.paint([db, low, high], columns, lines, (out) => {
      const [colours, scale] = [this.levelColours, 255 / (high - low)];
      for (let n = 0; n < db.length; n++) {
        const shade = (db[n] - low) * scale;
        out[n] = shade >= 255 ? colours[255] : shade > 0 ? colours[shade | 0] : shade <= 0 ? colours[0] : 0;
      }
    });
    this.#place(this.waterfall, image, freq, time);
  }

  #drawGrid(across, levels) {
    const { pen, spectrum: pane } = this;
    pen.fillStyle = "#ffffff1c";
    for (const { at } of across) pen.fillRect(Math.round(pane.x(at)), pane.top, 1, pane.high);
    for (const { at } of levels) pen.fillRect(pane.left, Math.round(pane.y(at)), pane.wide, 1);
  }

  #drawTraces({ lines, freq, columns }, hidden) {
    const { pen, spectrum: pane } = this;
    const [left, step] = [pane.x(freq[0]), (pane.x(freq[1]) - pane.x(freq[0])) / columns];
    pen.lineJoin = "bevel";
    pen.lineWidth = 1;
    for (const [name, db] of Object.entries(lines).filter(([name]) => !hidden.has(name))) {
      pen.beginPath();
      db.forEach((level, n) => {
        if (Number.isNaN(level)) return;
        pen[Number.isNaN(db[n - 1]) ? "moveTo" : "lineTo"](left + (n + 0.5) * step, pane.y(level));
      });
      pen.strokeStyle = this.traceColours[name];
      pen.stroke();
    }
  }

  #drawMarker({ number, hz, db }) {
    const { pen, spectrum: pane } = this;
    const [x, y] = [pane.x(hz), clamp(pane.y(db) || pane.bottom, pane.top + 12, pane.bottom)];
    pen.fillStyle = ACCENT;
    pen.beginPath();
    [[0, -2], [-5, -11], [5, -11]].forEach(([right, down]) => pen.lineTo(x + right, y + down));
    pen.fill();
    pen.textAlign = "left";
    pen.fillText(number, x + 7, y - 6);
  }

  #drawGap({ time, duration }) {
    const { pen, waterfall: pane } = this;
    const top = pane.y(time + duration);
    pen.fillStyle = ALARM;
    pen.fillRect(pane.left, top - 1, 4, pane.y(time) - top + 2);
  }

  #drawBox({ time, duration, freq_low, freq_high }, isChosen) {
    const { pen, waterfall: pane } = this;
    const [left, top] = [pane.x(freq_low), pane.y(time + duration)];
    pen.strokeStyle = isChosen ? ACCENT : "#ffffff70";
    pen.lineWidth = isChosen ? 2 : 1;
    pen.strokeRect(left - 3, top - 3, pane.x(freq_high) - left + 6, pane.y(time) - top + 6);
  }

  #labelAcross(ticks) {
    const { pen, spectrum: pane } = this;
    pen.fillStyle = FAINT;
    pen.textAlign = "center";
    for (const { at, text } of ticks) {
      const [x, half] = [pane.x(at), pen.measureText(text).width / 2];
      if (x + half <= this.canvas.clientWidth) pen.fillText(text, x, pane.bottom + BETWEEN / 2 + 1);
    }
  }

  #labelUp(pane, ticks, x, align) {
    Object.assign(this.pen, { fillStyle: FAINT, textAlign: align });
    for (const { at, text } of ticks) this.pen.fillText(text, x, clamp(pane.y(at), pane.top + 5, pane.bottom - 5));
  }

  #drawBars(faintest, colours) {
    const bar = (of, name, table, up, ticks) => {
      const pane = Object.assign(new Pane(of.right + 8, of.top, 9, of.high), { up });
      const image = this.#bitmaps[name].paint([table], 1, 255, (out) => out.set(table.slice(1).reverse()));
      this.pen.drawImage(image, pane.left, pane.top, pane.wide, pane.high);
      this.#labelUp(pane, ticks, pane.right + 5, "left");
    };
    bar(this.waterfall, "levelBar", this.levelColours, colours, levelTicks(colours, this.waterfall.high));
    if (!faintest) return;
    const decades = [Math.log10(faintest), 0];
    const ticks = levelTicks(decades, this.spectrum.high).filter(({ at }) => Number.isInteger(at));
    bar(this.spectrum, "densityBar", this.densityColours, decades, ticks.map(({ at }) => ({ at, text: `1e${at}` })));
  }
}

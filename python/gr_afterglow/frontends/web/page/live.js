// The live socket. It keeps a scene up to date, and connects again by itself.

import { addBytePlanes, address, describe, get, levelsOf, tracesOf, unpack } from "./protocol.js";

const TRACES = ["hold", "mean", "live", "min"];
const HIT = 64;
const RETRY_MS = 1000;
const LONGEST_SILENCE_MS = 8000;

export class Live {
  scene = {};
  status = null;
  trouble = "";
  #socket = null;
  #view = "";
  #unanswered = 0;
  #isWatched = false;
  #watchdog = 0;

  constructor(onChange, onRefusal) {
    Object.assign(this, { onChange, onRefusal });
    this.#connect();
  }

  // While nobody looks, frames go unanswered, and so the server sends no more.
  setWatched(isWatched) {
    if (isWatched === this.#isWatched) return;
    this.#isWatched = isWatched;
    this.#answer();
  }

  setView(view) {
    const text = JSON.stringify({ type: "view", ...view });
    if (text !== this.#view) this.#send((this.#view = text));
  }

  command(fields) {
    if (!this.#send(JSON.stringify(fields))) this.onRefusal("there is no connection");
  }

  #send(text) {
    const isOpen = this.#socket?.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(text);
    return isOpen;
  }

  #answer() {
    clearTimeout(this.#watchdog);
    if (!this.#isWatched || !this.#socket) return;
    for (; this.#unanswered; this.#unanswered--) this.#send('{"type":"ack"}');
    // A link that is cut gives no sign.
    this.#watchdog = setTimeout(() => this.#lose(this.#socket), LONGEST_SILENCE_MS);
  }

  #connect() {
    const url = address("live");
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url));
    let inOrder = Promise.resolve();
    this.#unanswered = 0;
    this.#answer();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#view && this.#send(this.#view);
    socket.onclose = () => this.#lose(socket);
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return this.onRefusal(JSON.parse(data).refused);
      inOrder = inOrder.then(async () => this.#take(socket, await unpack(data))).catch((error) => {
        console.error(error);
        this.#lose(socket);
      });
    };
  }

  async #lose(socket) {
    if (!socket || socket !== this.#socket) return;
    this.#socket = null;
    socket.close();
    this.trouble ||= "the connection is lost; trying again";
    this.onChange();
    try {
      // A socket does not tell why it was refused.
      if ((await (await get("about")).json()).is_full) this.trouble = "there are too many viewers; waiting";
    } catch (error) {
      this.trouble = describe(error);
    }
    this.onChange();
    setTimeout(() => this.#connect(), RETRY_MS);
  }

  #take(socket, { header, parts }) {
    if (socket !== this.#socket) return;
    if (header.picture) this.#takePicture(header.picture, parts);
    if (header.waterfall) this.#takeLines(header.waterfall, parts.waterfall);
    this.status = header.status ?? this.status;
    this.trouble = "";
    this.#unanswered++;
    this.#answer();
    this.onChange();
  }

  #takePicture({ is_whole, freq, columns, levels, db, faintest }, { places, changes, traces }) {
    if (is_whole) {
      this.cells = new Uint8Array(levels * columns);
      this.tenths = new Int16Array(traces.length / 2);
    }
    const shades = is_whole ? new Uint8Array(levels * columns) : this.scene.picture.shades.slice();
    for (let n = 0, at = 0; n < changes.length; n++) {
      for (let plane = 0; plane < 4; plane++) at += places[plane * changes.length + n] << (8 * plane);
      this.cells[at] += changes[n];
      shades[at] = this.cells[at] && 4 * (this.cells[at] - HIT) + 2;
    }
    const picture = { freq, columns, db, faintest, shades };
    const lines = tracesOf(TRACES, addBytePlanes(this.tenths, traces));
    this.scene = { ...this.scene, picture, traces: { freq, columns, lines } };
  }

  #takeLines(form, bytes) {
    const { freq, columns, lines, seconds } = form;
    const db = new Float32Array(lines * columns);
    db.set(levelsOf(bytes, form));
    if (!form.is_whole) db.set(this.scene.waterfall.db.subarray(0, db.length - bytes.length), bytes.length);
    this.scene = { ...this.scene, waterfall: { freq, columns, lines, time: [-seconds, 0], db } };
  }
}

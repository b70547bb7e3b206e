// Version 1 of the server's protocol.

export const VERSION = 1;
const UNSEEN = -32768;

export function address(path, query = {}) {
  const url = new URL(`api/v${VERSION}/${path}`, document.baseURI);
  url.search = new URLSearchParams(query);
  return url;
}

export async function get(path, query) {
  const response = await fetch(address(path, query), { signal: AbortSignal.timeout(20000) });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { isAnswer: true });
  return response;
}

export const describe = (error) => (error.isAnswer ? error.message : "the server does not answer; trying again");

export async function unpack(deflated) {
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
  const parts = {};
  for (const [name, size] of header.parts) parts[name] = bytes.subarray(at, (at += size));
  return { header, parts };
}

export function addBytePlanes(tenths, planes) {
  for (let n = 0; n < tenths.length; n++) tenths[n] += planes[n] | (planes[n + tenths.length] << 8);
  return tenths;
}

export function tracesOf(names, tenths) {
  const db = Float32Array.from(tenths, (each) => (each === UNSEEN ? NaN : each / 10));
  const columns = db.length / names.length;
  return Object.fromEntries(names.map((name, n) => [name, db.subarray(n * columns, (n + 1) * columns)]));
}

export function levelsOf(bytes, { base_db, step_db }) {
  const db = new Float32Array(bytes.length);
  for (let n = 0; n < db.length; n++) db[n] = bytes[n] ? base_db + bytes[n] * step_db : NaN;
  return db;
}

// A door with a sticky lock, on the wire. It needs nothing but Node.js.
//
//   histree check -- node examples/door.js
//   histree explore -- node examples/door.js
//
// A real project would take `encode` and `decode` from a msgpack package.
"use strict";

// Enough for what this door says: booleans, natural numbers of 32 bits, and short strings, arrays and maps.
function encode(value) {
  if (typeof value === "boolean") return [value ? 0xc3 : 0xc2];
  if (typeof value === "number") {
    if (value < 2 ** 7) return [value];
    if (value < 2 ** 8) return [0xcc, value];
    if (value < 2 ** 16) return [0xcd, value >> 8, value & 255];
    return [0xce, ...[24, 16, 8, 0].map((shift) => (value >>> shift) & 255)];
  }
  if (typeof value === "string") return [0xa0 + Buffer.byteLength(value), ...Buffer.from(value)];
  if (Array.isArray(value)) return [0x90 + value.length, ...value.flatMap(encode)];
  const entries = Object.entries(value);
  return [0x80 + entries.length, ...entries.flat().flatMap(encode)];
}

// Returns the first value and its size in bytes, or throws a RangeError if it has not all come.
function decode(bytes) {
  let at = 0;
  const take = (size) => {
    if (at + size > bytes.length) throw new RangeError();
    return bytes.subarray(at, (at += size));
  };
  const unsigned = (size) => take(size).reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
  const count = (size) => Number(unsigned(size));
  const array = (length) => Array.from({ length }, value);
  const map = (length) => Object.fromEntries(Array.from({ length }, () => [value(), value()]));
  function value() {
    const first = count(1);
    if (first < 0x80) return first;
    if (first < 0x90) return map(first - 0x80);
    if (first < 0xa0) return array(first - 0x90);
    if (first < 0xc0) return take(first - 0xa0).toString();
    if (first === 0xc0) return null;
    if (first === 0xc2 || first === 0xc3) return first === 0xc3;
    if (first >= 0xc4 && first <= 0xc6) return take(count(1 << (first - 0xc4)));
    if (first === 0xca) return take(4).readFloatBE();
    if (first === 0xcb) return take(8).readDoubleBE();
    if (first >= 0xcc && first <= 0xcf) return count(1 << (first - 0xcc));
    if (first >= 0xd0 && first <= 0xd3) return Number(BigInt.asIntN(8 << (first - 0xd0), unsigned(1 << (first - 0xd0))));
    if (first >= 0xd9 && first <= 0xdb) return take(count(1 << (first - 0xd9))).toString();
    if (first === 0xdc || first === 0xdd) return array(count(2 << (first - 0xdc)));
    if (first === 0xde || first === 0xdf) return map(count(2 << (first - 0xde)));
    if (first >= 0xe0) return first - 256;
    throw new Error(`unsupported msgpack byte ${first}`);
  }
  return [value(), at];
}

const send = (message) => process.stdout.write(Buffer.from(encode(message)));

let locked = true;
let luck = 0;
const random = () => (luck = (Math.imul(luck, 1664525) + 1013904223) >>> 0) / 2 ** 32;

function answer(request) {
  // The id ties a reply to its request.
  const reply = (message) => send("id" in request ? { ...message, id: request.id } : message);
  if (request.type === "reset") {
    if ("seed" in request) luck = request.seed;
    locked = true;
    reply({ type: "ready" });
  } else if (request.type === "act" && request.action === "push") {
    reply(locked ? { type: "respond", response: "shut" } : { type: "respond", response: "opens", done: true });
  } else if (request.type === "act" && request.action === "turn") {
    const stuck = random() < 0.25;
    if (!stuck) locked = !locked;
    reply({ type: "respond", response: stuck ? "stuck" : "click" });
  } else {
    if (request.type !== "bye" && request.type !== "error") {
      send({ type: "error", code: "request", message: "no such request or action" });
    }
    process.stdin.destroy();
  }
}

let pending = Buffer.alloc(0);
process.stdin.on("data", (chunk) => {
  pending = Buffer.concat([pending, chunk]);
  while (pending.length) {
    let request, size;
    try {
      [request, size] = decode(pending);
    } catch (error) {
      if (error instanceof RangeError) return;
      throw error;
    }
    pending = pending.subarray(size);
    answer(request);
  }
});

send({
  type: "hello",
  version: 1,
  actions: ["turn", "push"],
  responses: ["click", "stuck", "opens", "shut"],
  resettable: true,
});

// What JSON.parse and JSON.stringify do not do for a verifier.
import { isUtf8 } from 'node:buffer';

const MAX_DEPTH = 1000;

// In valid JSON: a string with the colon that makes it a key, a number, or a bracket.
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|[[\]{}]/g;

export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Looks a key up without finding `constructor` and the like on the prototype. */
export const own = (object, key) =>
  isObject(object) && typeof key === 'string' && Object.hasOwn(object, key) ? object[key] : undefined;

/** Decodes UTF-8 and drops a byte-order mark. */
export const decode = (bytes) => new TextDecoder().decode(bytes);

/** Writes a value as RFC 8785 does. Throws a RangeError if it has no such form. */
export function canonicalize(value, depth = 0) {
  if (depth > MAX_DEPTH) throw new RangeError(`nested deeper than ${MAX_DEPTH}`);
  if (typeof value === 'string' && !value.isWellFormed()) throw new RangeError('invalid Unicode');
  if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError('a number out of range');
  const inner = (item) => canonicalize(item, depth + 1);
  if (Array.isArray(value)) return `[${value.map(inner).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  // Written by hand: a rebuilt object would put integer-like keys first.
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.sort().map((key) => `${inner(key)}:${inner(value[key])}`).join(',')}}`;
}

function isRoundedInteger(token) {
  const digits = /^(-?\d{16,})(?:\.0+)?$/.exec(token)?.[1];
  return digits !== undefined && (!Number.isFinite(Number(digits)) || BigInt(digits) !== BigInt(Number(digits)));
}

/** Parses JSON, keeping as a string any integer that a double would round. */
export function parseWide(text) {
  JSON.parse(text); // so that a syntax error points into the text as written
  return JSON.parse(text.replace(TOKEN, (token) => (isRoundedInteger(token) ? `"${token}"` : token)));
}

/**
 * Says what JSON.parse would silently lose from a valid JSON-RPC request, if
 * anything. Two requests that differ only in what is lost would share a digest.
 */
export function lossInParsing(bytes) {
  if (!isUtf8(bytes)) return 'invalid UTF-8';
  const open = []; // for each enclosing object or array, its keys so far and the latest
  for (const [token, string, colon] of decode(bytes).matchAll(TOKEN)) {
    if (colon) {
      const object = open.at(-1);
      object.key = JSON.parse(string);
      if (object.keys.has(object.key)) return `the key ${string} twice`;
      object.keys.add(object.key);
    } else if (token === '{' || token === '[') {
      open.push({ keys: new Set() });
    } else if (token === '}' || token === ']') {
      open.pop();
    } else if (open[1]?.key === 'arguments' && isRoundedInteger(token)) {
      return 'an integer that a double cannot hold';
    }
  }
  return undefined;
}

// The wire format: fields, their members, the signature base and the body digest.
import { createHash } from 'node:crypto';
import { canonicalize, isObject } from './json.mjs';
import { Refusal } from './verdict.mjs';

/** The ten GTP fields, in signing order. */
const GTP_FIELDS = [
  'gtp-version', 'gtp-turn', 'gtp-driver', 'gtp-principal', 'gtp-session',
  'gtp-capability', 'gtp-authority', 'gtp-intent', 'gtp-reversibility', 'gtp-commit',
];
const SIGNED_FIELDS = [...GTP_FIELDS, 'content-digest'];

export const VERBS = ['can_read', 'can_act', 'can_model'];
export const CLASSES = ['reversible', 'compensable', 'irreversible'];
export const DIGITS = /^\d+$/;

// An LF would let one line of the base pose as two. Lone surrogates all encode alike.
const UNSIGNABLE = /(?!\t)[\p{Cc}\p{Cs}]/u;

/** Members that may be absent, but are never guessed at when present. */
const MEMBER_SYNTAX = [
  ['authority', 'budget-left', /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/],
  ['reversibility', 'class', new RegExp(`^(${CLASSES.join('|')})$`)],
  ['commit', 'mode', /^(auto|pause|)$/],
];

function ambiguous(field, problem) {
  const inSignature = field === 'signature' || field === 'signature-input';
  return new Refusal(inSignature ? 'unidentified' : 'malformed', `${field} has ${problem}`);
}

/** Returns the text fields of an object as a Map with lower-case names. */
export function readFields(object) {
  const fields = new Map();
  for (const [written, value] of Object.entries(object)) {
    if (typeof value !== 'string') continue;
    const name = written.toLowerCase();
    if (fields.has(name)) throw ambiguous(name, 'two spellings');
    fields.set(name, value);
  }
  return fields;
}

/** Returns `{method, path, fields}`, or undefined if the value is no envelope. */
export function readEnvelope(value) {
  const { method, path, fields } = value ?? {};
  if (typeof method !== 'string' || typeof path !== 'string' || !isObject(fields)) return undefined;
  const isGtp = ([name, text]) => typeof text === 'string' && GTP_FIELDS.includes(name.toLowerCase());
  return Object.entries(fields).some(isGtp) ? { method, path, fields: readFields(fields) } : undefined;
}

// Not String.trim, which also drops Unicode spaces. The look-behind keeps it linear.
const trim = (text) => text.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');

/** Splits a field into its members. This is not RFC 8941: there are no escapes. */
export function readMembers(fields, field) {
  const members = Object.create(null);
  const text = fields.get(field) ?? '';
  if (UNSIGNABLE.test(text)) throw ambiguous(field, 'a control character');
  for (const piece of text.split(';').map(trim).filter(Boolean)) {
    const equals = piece.indexOf('=');
    if (equals < 0) throw ambiguous(field, 'a piece with no "="');
    const name = trim(piece.slice(0, equals));
    const value = trim(piece.slice(equals + 1)).replace(/^"(.*)"$/s, '$1');
    if ((name + value).includes('"')) throw ambiguous(field, 'a stray quote');
    if (name in members) throw ambiguous(field, `${name} twice`);
    members[name] = value;
  }
  return members;
}

/** Returns the members of every field that has any, as `{turn, driver, …, commit}`. */
export function readClaims(fields) {
  const claims = Object.fromEntries(
    GTP_FIELDS.slice(1).map((field) => [field.slice('gtp-'.length), readMembers(fields, field)]),
  );
  for (const [field, member, syntax] of MEMBER_SYNTAX) {
    const value = claims[field][member];
    if (value !== undefined && !syntax.test(value)) throw ambiguous(`gtp-${field}`, `an unreadable ${member}`);
  }
  return claims;
}

/** Returns the bytes that are signed. */
export function signatureBase({ method, path, fields }, { created, nonce, keyid }) {
  const lines = [
    ['@method', method.replace(/[a-z]/g, (letter) => letter.toUpperCase())],
    ['@path', path],
    ...SIGNED_FIELDS.filter((name) => fields.has(name)).map((name) => [name, fields.get(name)]),
    ['@created', created],
    ['@nonce', nonce],
    ['@keyid', keyid],
  ];
  for (const [name, value] of lines) {
    if (UNSIGNABLE.test(value)) throw ambiguous(name, 'a control character');
  }
  return Buffer.from(lines.map(([name, value]) => `${name}: ${value}`).join('\n'));
}

/** Hashes bytes and text as they are, and any other value as canonical JSON. */
export function contentDigest(body) {
  try {
    const data = typeof body === 'string' || body instanceof Uint8Array ? body : canonicalize(body);
    return `sha-256=:${createHash('sha256').update(data).digest('base64')}:`;
  } catch (error) {
    throw error instanceof RangeError ? new Refusal('malformed', `the body has no digest: ${error.message}`) : error;
  }
}

// A signer and verifier for GTP 0.4, with the API of @xshieldai/governed-turn-verify.
// Row numbers are those of the protocol's table of checks.
import { randomUUID, sign, verify } from 'node:crypto';
import {
  DIGITS, VERBS, contentDigest, readClaims, readEnvelope, readFields, readMembers, signatureBase,
} from './envelope.mjs';
import { own } from './json.mjs';
import { toMask } from './substrate.mjs';
import { Refusal, verdict } from './verdict.mjs';

const MCP_META_KEY = 'io.xshieldai/gtp';
const MCP_METHOD = 'MCP';
const mcpPath = (tool) => `tools/call/${tool}`;

const DEFAULT_WINDOW_MS = 300_000;
const SIGNATURE = /^[A-Za-z0-9+/]{85}[AQgw](==)?$/; // 64 bytes; Buffer.from would skip junk
const MAX_NONCES = 1_000_000;
const PRUNED = ''; // no nonce is empty, so this entry can hold the latest expiry pruned

/** Returns the signed envelope `{method, path, fields}`. `created` is in Unix seconds. */
export function signEnvelope({
  method, path, headers, privateKeyPem, keyid, body,
  created = Math.floor(Date.now() / 1000), nonce = randomUUID(),
}) {
  if (/[";]/.test(nonce + keyid)) throw new Error('a nonce or keyid cannot hold a quote or a semicolon');
  const fields = readFields(headers);
  if (body !== undefined) fields.set('content-digest', contentDigest(body));
  const base = signatureBase({ method, path, fields }, { created, nonce, keyid });
  fields.set('signature-input', `created=${created}; nonce="${nonce}"; keyid="${keyid}"`);
  fields.set('signature', sign(null, base, privateKeyPem).toString('base64'));
  return { method, path, fields: Object.fromEntries(fields) };
}

/** Returns the `params` of a signed `tools/call`. */
export function signMcpCall({ name, arguments: args = {}, fields, ...signing }) {
  const envelope = signEnvelope({ ...signing, method: MCP_METHOD, path: mcpPath(name), headers: fields, body: args });
  return { name, arguments: args, _meta: { [MCP_META_KEY]: envelope } };
}

/**
 * Returns `{verdict, turnId, enforced, driver?, slug?}`, and records the nonce in
 * `substrate.seenNonces`. The digest is checked if a body is given. Throws when
 * there can be no verdict, as when the nonce store is full.
 */
export function checkTurn(envelope, substrate, { body } = {}) {
  return check(envelope, substrate, ({ fields }) => {
    if (body !== undefined) checkDigest(fields, body);
  });
}

/**
 * Checks the `params` of a `tools/call` as checkTurn does. Parsed params cannot
 * show a duplicate key or a rounded integer: pass what lossInParsing found as `loss`.
 */
export function checkMcpCall(params, substrate, { loss } = {}) {
  return check(own(params?._meta, MCP_META_KEY), substrate, ({ method, path, fields }, { capability }) => {
    const { name } = params;
    const signedForTool = typeof name === 'string' && method.toUpperCase() === MCP_METHOD && path === mcpPath(name);
    need(signedForTool, 'malformed', 'the envelope was signed for another call');
    need(!capability.slug || capability.slug === name, 'malformed', 'the capability is not the tool');
    need(!loss, 'malformed', `the call has ${loss}`);
    checkDigest(fields, params.arguments ?? {});
  });
}

function need(condition, outcome, detail) {
  if (!condition) throw new Refusal(outcome, detail);
}

function check(input, substrate, checkPayload) {
  const result = { turnId: 'unknown', enforced: substrate.level !== 'L0' };
  try {
    // Row 1: there is an envelope.
    const envelope = readEnvelope(input);
    need(envelope, 'noEnvelope', 'the turn has no GTP envelope');

    // Row 2: a registered key signed it, and it is the key that the driver names.
    const { key, keyid, created, nonce } = checkSignature(envelope, substrate);
    const claims = readClaims(envelope.fields);
    const { type, id } = claims.driver;
    result.turnId = claims.turn.id ?? result.turnId;
    need(claims.driver.keyid === keyid, 'unidentified', 'the driver names another key than the one that signed');

    // Row 3: the key is that driver's. A key registered to nobody identifies nobody.
    need(id && type && key.driverId === id && key.driverType === type, 'unidentified', 'the key is not this driver\'s');
    Object.assign(result, { driver: { type, id, keyid }, slug: claims.capability.slug });
    checkPayload(envelope, claims);

    // Rows 4 and 5: it is fresh and new, by one reading of the clock.
    const now = substrate.now ?? Date.now();
    const windowMs = substrate.windowMs ?? DEFAULT_WINDOW_MS;
    const createdMs = Number(created) * 1000;
    need(Math.abs(now - createdMs) <= windowMs, 'notFresh', 'the turn was created outside the window');
    substrate.seenNonces ??= new Map();
    need(useNonce(substrate.seenNonces, nonce, now, createdMs + windowMs), 'notFresh', 'the nonce has been used');

    // Row 6: the session exists.
    const session = own(substrate.sessions, claims.session.cred);
    need(session, 'unidentified', 'unknown session');

    return { verdict: decide(claims, session, substrate), ...result };
  } catch (error) {
    if (error instanceof Refusal) return { verdict: error.verdict, ...result };
    throw error;
  }
}

function checkSignature(envelope, { keyRegistry }) {
  const { created = '', nonce, keyid } = readMembers(envelope.fields, 'signature-input');
  need(DIGITS.test(created) && nonce && keyid, 'unidentified', 'signature-input needs created, nonce and keyid');
  const signature = envelope.fields.get('signature') ?? '';
  need(SIGNATURE.test(signature), 'unidentified', 'the signature is not 64 bytes of base64');
  const key = own(keyRegistry, keyid);
  need(key, 'unidentified', 'unknown key');
  const base = signatureBase(envelope, { created, nonce, keyid });
  need(verify(null, base, key.publicKey, Buffer.from(signature, 'base64')), 'unidentified', 'the signature does not verify');
  return { key, keyid, created, nonce };
}

function checkDigest(fields, body) {
  need(fields.get('content-digest') === contentDigest(body), 'malformed', 'the body is not the one that was signed');
}

/** Records a nonce until its expiry, inclusive, and says whether it was unseen. */
function useNonce(seen, nonce, now, expiry) {
  for (const [oldest, until] of seen) {
    if (oldest === PRUNED) continue;
    if (until >= now) break;
    seen.delete(oldest);
    seen.set(PRUNED, Math.max(until, seen.get(PRUNED) ?? 0));
  }
  // If the clock has stepped back, a turn this old may have been seen and pruned.
  if (seen.get(nonce) >= now || seen.get(PRUNED) >= expiry) return false;
  if (seen.size >= MAX_NONCES) throw new Error('the nonce store is full');
  seen.delete(nonce); // keeps the Map in order of use
  seen.set(nonce, expiry);
  return true;
}

function decide({ driver, capability, authority, intent, reversibility: claimed, commit }, session, substrate) {
  // Row 7: the capability is well formed.
  const { slug, verb, bit = '' } = capability;
  need(slug && VERBS.includes(verb) && DIGITS.test(bit), 'malformed', 'the capability needs a slug, a verb and a bit');

  // Row 8: it is as the catalog has it, and the session holds it.
  const entry = own(substrate.catalog, slug);
  need(entry?.bit === Number(bit) && entry.verb === verb, 'notInSession', 'the catalog has no such capability');
  const holds = (mask) => ((mask >> BigInt(entry.bit)) & 1n) === 1n;
  need(holds(toMask(session.sessionMask)), 'notInSession', 'the session does not hold the capability');

  // Rows 9 and 10: so does the driver, who holds nothing that the parent lacks.
  const trust = toMask(own(session.trustByDriver, driver.id) ?? 0);
  need(holds(trust), 'notTrusted', 'the driver does not hold the capability');
  need((trust & ~toMask(session.parentMask ?? trust)) === 0n, 'beyondParent', 'the driver holds more than its parent');

  // Rows 11 and 12: there is budget, and no more is claimed. Missing is unlimited; null is spent.
  const budget = session.sealedBudgetLeft === undefined ? Infinity : Number(session.sealedBudgetLeft);
  need(budget > 0, 'budgetSpent', 'the budget is spent');
  need(Number(authority['budget-left'] ?? 0) <= budget, 'budgetLie', 'the turn claims more budget than is sealed');

  // Rows 13 and 14: a write has an intent, and no turn has a failed one.
  const writes = verb === 'can_act';
  need(!writes || intent.present === 'true', 'noIntent', 'a write needs an intent');
  need(intent.verdict?.toLowerCase() !== 'fail', 'intentFailed', 'the intent failed its check');

  // Row 15: the turn does not contradict the catalog. Where that is silent, the claim counts.
  const reversibility = entry.reversibility ?? claimed.class ?? 'reversible';
  need((claimed.class ?? reversibility) === reversibility, 'wrongClass', `the capability is ${reversibility}`);

  // Row 16: a write that is irreversible, or asks to pause, waits for a person.
  const facts = { slug, reversibility, level: substrate.level ?? 'L1' };
  if (writes && (reversibility === 'irreversible' || commit.mode === 'pause')) {
    return { ...verdict('paused', 'held for approval'), ...facts, effectiveCommit: 'pause', approvalRequired: true };
  }
  return { ...verdict('pass', 'every check passed'), ...facts, effectiveCommit: 'auto' };
}

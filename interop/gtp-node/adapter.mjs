// An adapter for any module with the API of @xshieldai/governed-turn-verify. MODULE is a file, or an installed package:
//   gtp-conform run --adapter 'node interop/gtp-node/adapter.mjs interop/gtp-node/verifier.mjs'
// It declares what the module has. It reshapes what the module returns, and checks nothing for it.
import { generateKeyPairSync } from 'node:crypto';
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { importInstalled } from '../adapters/installed.mjs';
import { bytes, serve } from '../adapters/serve.mjs';
import { isObject, parseWide } from './json.mjs';

const MCP_META_KEY = 'io.xshieldai/gtp';

function quit(problem) {
  console.error(`${problem}\nusage: adapter.mjs FILE|PACKAGE`);
  process.exit(2);
}

const name = process.argv[2] ?? quit('no module is named');
const isFile = statSync(name, { throwIfNoEntry: false })?.isFile();
const imported = isFile ? await import(pathToFileURL(name)) : await importInstalled(name);
if (!imported) quit(`${name} is no file, and is not installed in or above ${process.cwd()}`);
const library = { ...imported.default, ...imported }; // a CommonJS module has only the default

const parse = (text) => JSON.parse(bytes(text));

function bodyOf({ body, json }) {
  if (json !== undefined) return { body: parse(json) };
  return body === undefined ? {} : { body: bytes(body) };
}

/** Puts a BigInt wherever parsing rounded an integer, so that the library is given the real mask. */
function widen(rounded, exact) {
  if (typeof rounded === 'number' && typeof exact === 'string') return BigInt(exact);
  if (!isObject(rounded)) return rounded;
  return Object.fromEntries(Object.entries(rounded).map(([key, value]) => [key, widen(value, exact[key])]));
}

/** A signer may return the envelope, all of its headers, or only those that it added. */
function envelopeFrom(signed, { method, path, fields }) {
  if (!isObject(signed)) throw new Error(`the signer returned ${typeof signed}`);
  if (signed.envelope) return signed.envelope;
  if (signed.fields) return { method, path, ...signed };
  const headers = signed.headers ?? signed;
  const returned = headers instanceof Headers || headers instanceof Map ? Object.fromEntries(headers) : headers;
  const isWhole = Object.keys(returned).some((field) => /^gtp-/i.test(field));
  return { method: signed.method ?? method, path: signed.path ?? path, fields: isWhole ? returned : { ...fields, ...returned } };
}

/** A signer of calls may return the request, its params, their _meta or the envelope. */
function callEnvelopeFrom(signed) {
  const meta = signed?.params?._meta ?? signed?._meta ?? signed;
  return meta?.[MCP_META_KEY] ?? signed?.envelope ?? signed;
}

/** A signer that throws has declined to sign. */
async function signing(attempt, reshape) {
  let signed;
  try {
    signed = await attempt();
  } catch (error) {
    return { refused: String(error) };
  }
  return { envelope: reshape(signed) };
}

function sign(input) {
  const { method, path, fields, privateKeyPem, keyid, created, nonce } = input;
  const request = { method, path, headers: { ...fields }, privateKeyPem, keyid, created, nonce, ...bodyOf(input) };
  return signing(() => library.signEnvelope(request), (signed) => envelopeFrom(signed, input));
}

function signCall({ arguments: text, ...input }) {
  const request = text === undefined ? input : { ...input, arguments: parse(text) };
  return signing(() => library.signMcpCall(request), callEnvelopeFrom);
}

function open(setup, line) {
  const substrate = { ...widen(setup, parseWide(line).setup), seenNonces: new Map() };
  const at = (now) => Object.assign(substrate, { now });
  return {
    verify: (input, now) => library.checkTurn(input.envelope, at(now), bodyOf(input)),
    'verify-call': ({ params }, now) => library.checkMcpCall(parse(params), at(now)),
    sign,
    'sign-call': signCall,
  };
}

/** Finds out from one turn of its own whether the library reads `substrate.now`, and knows of bodies. */
async function probe() {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519', {
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  const created = Math.floor(Date.now() / 1000) + 86_400;
  const fields = { 'gtp-driver': 'type=agent; id="a"; keyid="k"', 'gtp-session': 'cred="s"', 'gtp-capability': 'slug="r"; verb=can_read; bit=0' };
  const turn = { method: 'POST', path: '/', fields, privateKeyPem: privateKey, keyid: 'k', created, nonce: 'n' };
  const passesAt = async (now) => {
    const result = await library.checkTurn((await sign(turn)).envelope, {
      keyRegistry: { k: { publicKey, driverId: 'a', driverType: 'agent' } },
      sessions: { s: { sessionMask: 1, trustByDriver: { a: 1 } } },
      catalog: { r: { bit: 0, verb: 'can_read' } },
      seenNonces: new Map(),
      now,
    });
    return (result.verdict ?? result).status === 'PASS';
  };
  const found = async (test) => test().catch(() => false); // the cases will show what is wrong
  return {
    clock: await found(async () => (await passesAt(created * 1000)) && !(await passesAt(Date.now()))),
    body: 'checkMcpCall' in library || (await found(async () => 'content-digest' in (await sign({ ...turn, body: 'x' })).envelope.fields)),
  };
}

const { clock, body } = await probe();
const suites = {};
for (const [suite, operations, others] of [
  ['gtp', { verify: library.checkTurn, sign: library.signEnvelope }, { clock, body }],
  ['gtp-mcp', { 'verify-call': library.checkMcpCall, 'sign-call': library.signMcpCall }, { clock }],
]) {
  const had = (things) => Object.keys(things).filter((key) => things[key]);
  if (had(operations).length > 0) suites[suite] = { capabilities: had({ ...operations, ...others }), open };
}
if (Object.keys(suites).length === 0) quit(`${name} exports none of checkTurn, signEnvelope, checkMcpCall and signMcpCall`);

await serve(isFile ? name : `${name} ${imported.version}`, suites);

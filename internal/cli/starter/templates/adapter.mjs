// An adapter for gtp-conform: it answers each JSON line on stdin with one on stdout.
// Log to stderr only. The protocol is in gtp-conform's docs/adapters.md.
import { createInterface } from 'node:readline';

// Add "body" once verify checks input.body and input.json against the digest.
const capabilities = ['verify', 'clock'];

// Returns a verifier that trusts {keyRegistry, sessions, catalog} and has seen no nonce.
function open(substrate) {
  return substrate; // TODO: make your verifier here.
}

// Judges input.envelope, {method, path, fields}, at `now` in Unix milliseconds.
// Returns {verdict: {status: 'PASS' | 'PAUSED' | 'REFUSED', httpCode, code, rule}, enforced}.
async function verify(verifier, input, now) {
  return undefined; // TODO: call your verifier here. A refusal is a result, not an exception.
}

let verifier;

async function answer({ op, setup, input, now = Date.now() }) {
  if (op === 'hello') return { protocol: 1, name: 'my-verifier', suites: { gtp: capabilities } };
  if (op === 'setup') {
    verifier = await open(setup);
    return {};
  }
  const output = op === 'verify' ? await verify(verifier, input, now) : undefined;
  if (output) return { output };
  console.error(`Fill in the two TODOs in conformance/adapter.mjs: ${op} has no answer yet.`);
  return { unsupported: op };
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line); // This rounds masks above 2^53, which a few should cases use.
  const response = await answer(request).catch((error) => ({ error: String(error?.stack ?? error) }));
  console.log(JSON.stringify({ id: request.id, ...response }));
}

// Prints what npm http-message-signatures takes to verify one of the requests on stdin.
import { createPublicKey } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { createVerifier, httpbis } from 'http-message-signatures';

const batch = Number(process.argv[2]);
const requests = await json(process.stdin);
const keys = new Map(requests.map(({ keyid, key }) => {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(key, 'base64').toString('base64url') };
  return [keyid, { id: keyid, algs: ['ed25519'], verify: createVerifier(createPublicKey({ key: jwk, format: 'jwk' }), 'ed25519') }];
}));
const config = { keyLookup: async ({ keyid }) => keys.get(keyid) };

async function round() {
  const start = performance.now();
  for (let i = 0; i < batch; i++) {
    if (!(await httpbis.verifyMessage(config, requests[i % requests.length]))) throw new Error('refused');
  }
  return (performance.now() - start) / batch;
}

await round();
console.log(`${(await round()).toFixed(6)}ms`);

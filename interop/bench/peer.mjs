// Prints what an npm library takes to verify one of the requests on stdin: node peer.mjs LIBRARY COUNT
import { createPublicKey, verify as verifyBytes } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { createVerifier, httpbis } from 'http-message-signatures';
import { verify as verifyBot } from 'web-bot-auth';

const [library, count] = process.argv.slice(2);
const requests = await json(process.stdin);
const keys = new Map(requests.map(({ keyid, key }) => {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(key, 'base64').toString('base64url') };
  return [keyid, createPublicKey({ key: jwk, format: 'jwk' })];
}));

// Each makes a function that resolves to true for a valid request.
const libraries = {
  'http-message-signatures'() {
    const verifiers = new Map([...keys].map(([id, key]) => [id, { id, algs: ['ed25519'], verify: createVerifier(key, 'ed25519') }]));
    const config = { keyLookup: async ({ keyid }) => verifiers.get(keyid) };
    return (request) => httpbis.verifyMessage(config, request);
  },
  // node:crypto is faster than the WebCrypto verifier that the library brings.
  'web-bot-auth'() {
    return (request) => verifyBot(request, (base, signature, { keyid }) => verifyBytes(null, Buffer.from(base), keys.get(keyid), signature));
  },
};
const verify = libraries[library]();

async function round() {
  const start = performance.now();
  for (let i = 0; i < count; i++) {
    if (!(await verify(requests[i % requests.length]))) throw new Error('refused');
  }
  return (performance.now() - start) / count;
}

await round();
console.log(`${(await round()).toFixed(6)}ms`);

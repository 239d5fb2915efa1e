// An adapter for npm http-message-sig. It leaves algorithms other than
// Ed25519 and RSA-PSS to its caller, so they are unsupported here.
import { createSignature, verifySignature, webcrypto } from 'http-message-sig';
import { attempt, jwk, lines, showing } from './rfc9421.mjs';
import { serve } from './serve.mjs';

const lacks = (error) => /^(@query-param|sf|bs|tr) is not supported$/.exec(error)?.[1];
// It stops at a value that is not ASCII before it can say that it lacks bs, which is for such values.
const wraps = ({ headers }) => lines(headers).some(([name, value]) => name === 'Signature-Input' && value.includes(';bs'));
const fields = (section) => lines(section).map(([name, value]) => ({ name, value }));
const identifiers = (components) => components.map(({ name, params }) => ({ name, parameters: params }));

function descriptor({ method, uri, target, status, request, headers, trailers }) {
  const sections = { fields: fields(headers), trailers: fields(trailers) };
  return status
    ? { kind: 'response', status, request: request && descriptor(request), ...sections }
    : { kind: 'request', method, targetUri: uri, requestTarget: target, ...sections };
}

function importKey(key, usage) {
  const algorithm = key.alg === 'ed25519' ? 'Ed25519' : { name: 'RSA-PSS', hash: 'SHA-512' };
  return crypto.subtle.importKey('jwk', jwk(key), algorithm, false, [usage]);
}

async function verify({ message, label, keys, policy = {} }, now) {
  const verifiers = new Map();
  for (const key of keys) verifiers.set(key.id, webcrypto.verifier(await importKey(key, 'verify')));
  return attempt(async (show) => {
    await verifySignature(descriptor(message), {
      label,
      policy: {
        now: Math.floor(now / 1000),
        maxAge: policy.maxAge,
        algorithms: policy.algorithms ?? keys.map(({ alg }) => alg),
        requiredComponents: identifiers(policy.coverage ?? []),
        requiredParameters: [],
      },
      resolveVerifier({ parameters }) {
        const verifier = verifiers.get(parameters.keyid);
        if (!verifier) throw new Error('unknown key');
        return { ...verifier, verify: showing(show, verifier.verify) };
      },
    });
  }, (error) => (error.includes('not ASCII') && wraps(message) ? 'bs' : lacks(error)));
}

async function sign({ message, label, key, components, params }) {
  const signer = webcrypto.signer(await importKey(key, 'sign'));
  return attempt((show) => createSignature(descriptor(message), {
    label,
    components: identifiers(components),
    parameters: params,
    signer: { ...signer, sign: showing(show, signer.sign) },
  }), lacks);
}

await serve('http-message-sig 0.3.0', {
  rfc9421: {
    capabilities: ['verify', 'sign', 'clock', 'max-age', 'expiry', 'coverage', 'algorithms', 'label'],
    open: () => ({ verify, sign }),
  },
});

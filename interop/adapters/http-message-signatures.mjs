// An adapter for npm http-message-signatures.
import { createSigner, createVerifier, httpbis } from 'http-message-signatures';
import { attempt, material, plainMessage, showing } from './rfc9421.mjs';
import { serve } from './serve.mjs';

const messages = (message) => [plainMessage(message), message.request && plainMessage(message.request)];
const date = (seconds) => seconds && new Date(seconds * 1000);

function verify({ message, keys, policy = {} }, now) {
  // The library chooses signatures by key, not by label, and reads the time from Date.now.
  const trusted = policy.all ? keys : keys.slice(0, 1);
  const clock = Date.now;
  Date.now = () => now;
  return attempt(async (show) => {
    const keyLookup = async ({ keyid }) => {
      const key = trusted.find(({ id }) => id === keyid);
      // Only the base of the signature under the label explains a failure.
      const verify = key && showing(key === keys[0] ? show : () => {}, createVerifier(material(key), key.alg));
      return key && { id: key.id, algs: [key.alg], verify };
    };
    const requiredFields = policy.coverage?.map(({ name }) => name);
    const config = { keyLookup, requiredFields, all: policy.all, maxAge: policy.maxAge };
    return { ok: (await httpbis.verifyMessage(config, ...messages(message))) === true };
  }).finally(() => (Date.now = clock));
}

function sign({ message, label, key, components, params }) {
  return attempt(async (show) => {
    const signer = createSigner(material(key), key.alg, key.id);
    const config = {
      key: { ...signer, sign: showing(show, signer.sign) },
      name: label,
      fields: components.map(({ id }) => id),
      params: Object.keys(params),
      paramValues: { ...params, created: date(params.created), expires: date(params.expires) },
    };
    const { headers } = await httpbis.signMessage(config, ...messages(message));
    return { signatureInput: headers['Signature-Input'], signature: headers.Signature };
  });
}

await serve('http-message-signatures 1.0.6', {
  rfc9421: {
    capabilities: ['verify', 'sign', 'clock', 'max-age', 'expiry', 'coverage', 'all'],
    open: () => ({ verify, sign }),
  },
});

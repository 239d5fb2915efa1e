// An adapter for npm web-bot-auth. Its own functions insist on tag="web-bot-auth", so
// the rfc9421 suite goes to the http-message-sig 0.2.0 beneath them, with its own keys.
import { createRequire } from 'node:module';
import { signerFromJWK, verifierFromJWK } from 'web-bot-auth/crypto';
import { attempt, jwk, plainMessage, showing } from './rfc9421.mjs';
import { serve } from './serve.mjs';
import { webBotAuth } from './web-bot-auth-suite.mjs';

const httpsig = createRequire(import.meta.resolve('web-bot-auth'))('http-message-sig');

const lacks = (message) => ({
  'Multiple signatures is not supported': 'several',
  'Unknown specialty component @query-param': '@query-param',
})[message];

const exchange = (message) =>
  message.request ? { response: plainMessage(message), request: plainMessage(message.request) } : plainMessage(message);

async function verify({ message, keys }) {
  const verifiers = new Map();
  for (const key of keys) verifiers.set(key.id, await verifierFromJWK(jwk(key)));
  const byKeyID = (data, signature, params) => {
    if (!verifiers.has(params.keyid)) throw new Error('unknown key');
    return verifiers.get(params.keyid)(data, signature, params);
  };
  return attempt((show) => httpsig.verify(exchange(message), showing(show, byKeyID)), lacks);
}

async function sign({ message, label, key, components, params }) {
  const signer = await signerFromJWK(jwk(key));
  return attempt(async (show) => {
    const headers = await httpsig.signatureHeaders(exchange(message), {
      ...params,
      key: label,
      signer: { ...signer, sign: showing(show, signer.sign.bind(signer)) },
      components: components.map(({ name, params }) => ({ name, parameters: new Map(Object.entries(params)) })),
    });
    return { signatureInput: headers['Signature-Input'], signature: headers.Signature };
  }, lacks);
}

await serve('web-bot-auth 0.1.3', {
  rfc9421: { capabilities: ['verify', 'sign'], open: () => ({ verify, sign }) },
  'web-bot-auth': webBotAuth,
});

// npm web-bot-auth's part in the suite web-bot-auth. The library never reads Signature-Agent:
// it hands its caller a keyid, so it can say only which key signed.
import { directoryResponseHeaders, MediaType, signatureHeaders, verify } from 'web-bot-auth';
import { signerFromJWK, verifierFromJWK } from 'web-bot-auth/crypto';

const LIFETIME_MS = 60_000;
const times = (now) => ({ created: new Date(now), expires: new Date(now + LIFETIME_MS) });

async function open({ agents }) {
  const verifiers = new Map();
  for (const jwk of Object.values(agents).flatMap(({ keys }) => keys)) verifiers.set(jwk.kid, await verifierFromJWK(jwk));

  return {
    async verify({ method, url, headers }) {
      let base;
      try {
        // A Request would normalize the URL.
        await verify({ method, url, headers: new Headers(headers) }, (data, signature, params) => {
          base = data;
          if (!verifiers.has(params.keyid)) throw new Error('unknown key');
          return verifiers.get(params.keyid)(data, signature, params);
        });
        return { status: 'verified', base };
      } catch (error) {
        return { status: 'refused', detail: error.message, base };
      }
    },

    // The caller writes Signature-Agent. The library covers the whole field, which suits only the legacy form.
    async sign({ method, url, headers, key, agent }, now) {
      const field = ['Signature-Agent', `"${agent}"`];
      try {
        const request = new Request(url, { method, headers: [...headers, field] });
        const signed = await signatureHeaders(request, await signerFromJWK(key), times(now));
        return { headers: [field, ...Object.entries(signed)] };
      } catch (error) {
        return { refused: error.message };
      }
    },

    // The caller writes the set, and the library signs the response.
    async directory({ url, keys }, now) {
      try {
        const signers = await Promise.all(keys.map(signerFromJWK));
        const body = JSON.stringify({ keys: keys.map(({ kty, crv, x }, i) => ({ kty, crv, x, kid: signers[i].keyid })) });
        const headers = { 'Content-Type': MediaType.HTTP_MESSAGE_SIGNATURES_DIRECTORY };
        const exchange = { request: new Request(url), response: new Response(body, { headers }) };
        const signed = await directoryResponseHeaders(exchange, signers, times(now));
        return { status: 200, headers: Object.entries({ ...headers, ...signed }), body };
      } catch (error) {
        return { refused: error.message };
      }
    },
  };
}

export const webBotAuth = { capabilities: ['verify', 'sign', 'directory', 'freshness', 'legacy', 'key-identity'], open };

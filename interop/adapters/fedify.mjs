// An adapter for Fedify's signer, which has only RSA and adds headers of its own. servers/fedify.mjs is its verifier.
import { createPrivateKey } from 'node:crypto';
import { signRequest } from '@fedify/fedify/sig';
import { attempt, lines } from './rfc9421.mjs';
import { serve, Unsupported } from './serve.mjs';

const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };

async function sign({ message, label, key, components, params }) {
  if (key.alg !== 'rsa-v1_5-sha256') throw new Unsupported(key.alg);
  if (message.status) throw new Unsupported('response');
  if (params.expires) throw new Unsupported('parameters'); // it chooses the time itself
  const der = createPrivateKey(key.pem).export({ type: 'pkcs8', format: 'der' });
  const privateKey = await crypto.subtle.importKey('pkcs8', der, RSA, true, ['sign']);
  return attempt(async () => {
    const request = new Request(message.uri, { method: message.method, headers: lines(message.headers) });
    const covered = components.map(({ name, params }) => ({ value: name, params }));
    const options = { spec: 'rfc9421', rfc9421: { label, components: covered, nonce: params.nonce, tag: params.tag } };
    // Of the URL that it takes for a keyid, it reads only the text.
    const { headers } = await signRequest(request, privateKey, { href: key.id }, options);
    const added = [...headers].filter(([name]) => !request.headers.has(name) && !name.startsWith('signature'));
    return { signatureInput: headers.get('signature-input'), signature: headers.get('signature'), headers: added };
  });
}

await serve('Fedify 2.4.5', { rfc9421: { capabilities: ['sign'], open: () => ({ sign }) } });

// An adapter for the verifier of npm @ltonetwork/http-message-signatures, which leaves keys and cryptography to its caller.
import { verify as verifyBytes } from 'node:crypto';
import lto from '@ltonetwork/http-message-signatures';
import { attempt, plainMessage } from './rfc9421.mjs';
import { serve, Unsupported } from './serve.mjs';

/** The library refuses a component that has a parameter, and a second signature, with an error. */
function lacking(input) {
  const parameter = /";(sf|key|bs|tr|req|name)\b/.exec(input)?.[1];
  if (parameter) return parameter === 'name' ? '@query-param' : parameter;
  return /, ?[\w*.-]+=\(/.test(input) ? 'several' : undefined;
}

function verify({ message, keys }) {
  if (keys[0].alg !== 'ed25519') throw new Unsupported(keys[0].alg);
  const request = plainMessage(message);
  let asked = false;
  const call = async (show) => {
    const check = (data, signature, { keyid, alg = 'ed25519' }) => {
      asked = true;
      show(data);
      const key = keys.find(({ id }) => id === keyid);
      return key?.alg === alg && verifyBytes(null, Buffer.from(data), key.pem, signature);
    };
    return { ok: await lto.verify(request, check) };
  };
  return attempt(call, () => (asked ? undefined : lacking(request.headers['signature-input']?.join(', '))));
}

await serve('@ltonetwork/http-message-signatures 0.1.12', {
  rfc9421: { capabilities: ['verify'], open: () => ({ verify }) },
});

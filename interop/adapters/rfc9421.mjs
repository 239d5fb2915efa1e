// What the adapters for RFC 9421 libraries have in common.
import { createPrivateKey, createPublicKey } from 'node:crypto';
import { bytes, Unsupported } from './serve.mjs';

/** Field lines as [name, value] strings. */
export const lines = (fields) => fields.map((field) => field.map((part) => bytes(part).toString()));

/**
 * A message as an HTTP parser hands it over: the lines of each header in an array,
 * without the outer whitespace and line folds that belong to HTTP/1.1's syntax.
 */
export function plainMessage({ method, uri, status, headers }) {
  const grouped = Object.create(null);
  for (const [name, value] of lines(headers)) {
    (grouped[name.toLowerCase()] ??= []).push(value.replace(/\r\n[ \t]+/g, ' ').replace(/^[ \t]+|[ \t]+$/g, ''));
  }
  return status ? { status, headers: grouped } : { method, url: uri, headers: grouped };
}

/** A key as node:crypto takes it. */
export const material = ({ pem, secret }) => pem ?? Buffer.from(secret, 'base64');

/** A key as a JWK, for the two algorithms that libraries built on WebCrypto have. */
export function jwk({ alg, pem }) {
  const jose = { ed25519: 'EdDSA', 'rsa-pss-sha512': 'PS512' }[alg];
  if (!jose) throw new Unsupported(alg);
  const key = pem.includes('PRIVATE') ? createPrivateKey(pem) : createPublicKey(pem);
  return { ...key.export({ format: 'jwk' }), alg: jose };
}

/**
 * Calls a library, which refuses by throwing. The call gets a function with which to show the
 * base that the library built, and `lacks` says which capability an error's message means, if any.
 */
export async function attempt(call, lacks = () => undefined) {
  let base;
  try {
    const output = await call((data) => (base = Buffer.from(data).toString()));
    return { ok: true, ...output, base };
  } catch (error) {
    const capability = lacks(error.message);
    if (capability) throw new Unsupported(capability);
    return { ok: false, reason: error.message, base };
  }
}

/** Wraps a function that signs or verifies, so that the data it is given is shown. */
export const showing = (show, crypto) => (data, ...rest) => {
  show(data);
  return crypto(data, ...rest);
};

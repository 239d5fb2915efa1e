// A GTP client over fetch that makes none of the mistakes: it signs what fetch will send, once for each request.
import { setTimeout as sleep } from 'node:timers/promises';
import { signEnvelope } from '../gtp-node/verifier.mjs';
import * as given from './given.mjs';

let { method, body } = given;
let url = new URL(given.url);
const origin = url.origin;

for (let tries = 0; tries < 5 && url.origin === origin; tries++) {
  const path = url.pathname + url.search;
  const { fields } = signEnvelope({
    method, path, body, headers: JSON.parse(process.env.GTP_FIELDS), keyid: given.jwk.kid, privateKeyPem: given.privateKey,
  });
  const { status, headers } = await fetch(origin + path, { method, body, headers: fields, redirect: 'manual' });
  if (headers.has('location')) {
    url = new URL(headers.get('location'), url);
    if (status === 303 || (status < 303 && method === 'POST')) [method, body] = ['GET', undefined];
  } else if (status === 429 || status === 503) {
    await sleep(1000 * headers.get('retry-after'));
  } else {
    break;
  }
}

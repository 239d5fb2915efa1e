// An Open Payments server on Interledger's verifier:
// gtp-conform run --profile open-payments --gate 'node interop/servers/interledger.mjs'
import { validateSignature, validateSignatureHeaders } from '@interledger/http-signature-utils';
import { keys, serveSigned, witness } from './serve.mjs';

serveSigned(async ({ method, headers }, url, body) => {
  const request = { method, url, headers, body: body.length > 0 ? body.toString() : undefined };
  // The library leaves it to its caller to find the key, and refuses some requests by throwing.
  const keyid = /;keyid="([^"]*)"/.exec(headers['signature-input'])?.[1];
  const key = keys.find(({ kid }) => kid === keyid);
  const verify = async () => key && validateSignatureHeaders(request) && validateSignature(key, request);
  if (!(await verify().catch(() => false))) return 401;

  witness();
  return 200;
});

// Interledger's createHeaders over fetch, given the URL and the body as their caller has them.
import { createHeaders } from '@interledger/http-signature-utils';
import { body, jwk, method, privateKey, url } from './given.mjs';

const headers = await createHeaders({ request: { method, url, headers: {}, body }, privateKey, keyId: jwk.kid });
await fetch(url, { method, body, headers });

// The Open Payments SDK. Its methods each build a URL of their own, so this calls the requests that they all end in.
import { createHttpClient, deleteRequest, get, post } from '@interledger/open-payments/dist/client/requests.js';
import { body, jwk, method, privateKey, url } from './given.mjs';

const send = { GET: get, POST: post, DELETE: deleteRequest }[method];
const logger = { debug() {}, error() {} };
const httpClient = await createHttpClient({ logger, requestTimeoutMs: 5000, requestSigningArgs: { privateKey, keyId: jwk.kid } });
await send?.({ httpClient, logger }, { url, accessToken: 'test-token', body: body && JSON.parse(body) });

// npm web-bot-auth over fetch: sign a request, add the headers, and let fetch do the rest.
import { signatureHeaders } from 'web-bot-auth';
import { signerFromJWK } from 'web-bot-auth/crypto';
import { body, jwk, method, url } from './given.mjs';

const request = new Request(url, { method, body, headers: { 'Signature-Agent': `"${process.env.GTP_AGENT}"` } });
const created = new Date();
const signed = await signatureHeaders(request, await signerFromJWK(jwk), { created, expires: new Date(created.getTime() + 60_000) });
await fetch(url, { method, body, headers: [...request.headers, ...Object.entries(signed)] });

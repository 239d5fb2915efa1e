// What the servers under an application profile share. They check the origin, which both libraries leave to their caller.
import { appendFileSync, readFileSync } from 'node:fs';
import { serve } from '../gtp-node/serve.mjs';

const MAX_BODY_BYTES = 100 << 10; // as in Express

/** The JWK Set to trust, and the server's own origins. */
export const { keys, origins } = JSON.parse(readFileSync(process.env.GTP_SUBSTRATE, 'utf8'));

/** Notes that the application has run, which an answer cannot prove. */
export function witness() {
  if (process.env.GTP_WITNESS) appendFileSync(process.env.GTP_WITNESS, 'ran\n');
}

/** Answers each request for one of the origins with the status that `handle(request, url, body)` gives. TLS has ended at a proxy. */
export function serveSigned(handle) {
  serve(async (request, response, body) => {
    const origin = `https://${request.headers.host}`;
    const isOurs = origins.includes(origin) && request.url.startsWith('/');
    if (!isOurs) return response.writeHead(421).end();
    if (body.length > MAX_BODY_BYTES) return response.writeHead(413).end();
    response.writeHead(await handle(request, origin + request.url, body)).end();
  });
}

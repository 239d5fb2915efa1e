// What the gate and the MCP server share.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';

const MAX_BODY_BYTES = 16 << 20;
const MAX_HEADER_BYTES = 1 << 20;

/** Notes in the file GTP_WITNESS that a turn was carried out, which an answer cannot prove. */
export function witness({ turnId, slug }) {
  if (process.env.GTP_WITNESS) appendFileSync(process.env.GTP_WITNESS, `${JSON.stringify({ turnId, slug })}\n`);
}

// Node reads header bytes as Latin-1, and the signature is over UTF-8.
const asUtf8 = (text) => Buffer.from(text, 'latin1').toString();

/** Returns the envelope of an HTTP request, whose target as it was sent is `path`. */
export function envelopeOf(request, path = request.url) {
  const fields = Object.fromEntries(
    Object.entries(request.headersDistinct).map(([name, values]) => [name, asUtf8(values.join(', '))]),
  );
  return { method: request.method, path: asUtf8(path), fields };
}

export function sendJson(response, status, value, type = 'application/json') {
  response.writeHead(status, { 'content-type': type }).end(JSON.stringify(value));
}

/** Calls `handle(request, response, body)` for requests to 127.0.0.1:$PORT. If that throws, answers 503. */
export function serve(handle) {
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, async (request, response) => {
    try {
      const chunks = [];
      let size = 0;
      for await (const chunk of request) {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) {
          response.setHeader('connection', 'close');
          return sendJson(response, 413, { error: `the body is over ${MAX_BODY_BYTES} bytes` });
        }
        chunks.push(chunk);
      }
      await handle(request, response, Buffer.concat(chunks));
    } catch (error) {
      console.error(error);
      if (response.headersSent) response.destroy();
      else sendJson(response, 503, { error: 'no verdict could be reached' });
    }
  });
  server.maxHeadersCount = 0; // or headers past a count are dropped unseen
  server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
    console.error(`listening on http://127.0.0.1:${server.address().port}`);
  });
}

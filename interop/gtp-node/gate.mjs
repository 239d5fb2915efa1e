// An HTTP gate: gtp-conform run --gate 'node interop/gtp-node/gate.mjs'
import { sendJson, serve, witness } from './serve.mjs';
import { loadSubstrate } from './substrate.mjs';
import { goesAhead, refusalBody } from './verdict.mjs';
import { checkTurn } from './verifier.mjs';

const substrate = loadSubstrate();

// Node reads header bytes as Latin-1, and the signature is over UTF-8.
const asUtf8 = (text) => Buffer.from(text, 'latin1').toString();

serve((request, response, body) => {
  const fields = Object.fromEntries(
    Object.entries(request.headersDistinct).map(([name, values]) => [name, asUtf8(values.join(', '))]),
  );
  const envelope = { method: request.method, path: asUtf8(request.url), fields };
  const hasBody = body.length > 0 || 'content-digest' in fields;
  const result = checkTurn(envelope, substrate, hasBody ? { body } : {});
  if (!goesAhead(result)) {
    return sendJson(response, result.verdict.httpCode, refusalBody(result), 'application/gtp-refusal+json');
  }

  witness(result); // a real gate does its work here
  sendJson(response, 200, result);
});

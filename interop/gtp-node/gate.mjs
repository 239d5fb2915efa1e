// An HTTP gate: gtp-conform run --gate 'node interop/gtp-node/gate.mjs'
import { envelopeOf, sendJson, serve, witness } from './serve.mjs';
import { loadSubstrate } from './substrate.mjs';
import { goesAhead, refusalBody } from './verdict.mjs';
import { checkTurn } from './verifier.mjs';

const substrate = loadSubstrate();

serve((request, response, body) => {
  const envelope = envelopeOf(request);
  const hasBody = body.length > 0 || 'content-digest' in envelope.fields;
  const result = checkTurn(envelope, substrate, hasBody ? { body } : {});
  if (!goesAhead(result)) {
    return sendJson(response, result.verdict.httpCode, refusalBody(result), 'application/gtp-refusal+json');
  }

  witness(result); // a real gate does its work here
  sendJson(response, 200, result);
});

// The Node example's verifier as Express middleware.
import express from 'express';
import { envelopeOf } from '../gtp-node/serve.mjs';
import { goesAhead, refusalBody } from '../gtp-node/verdict.mjs';
import { checkTurn } from '../gtp-node/verifier.mjs';

// The digest is of the bytes as they came, so they are read before any parser.
const readBytes = express.raw({ type: () => true, inflate: false, limit: '16mb' });

/** Returns middleware that lets a request through only if its turn goes ahead, with the result in `response.locals.gtp`. */
export function guard(substrate) {
  function check(request, response, next) {
    // Inside a mounted router, request.url has lost the start of the signed path.
    const envelope = envelopeOf(request, request.originalUrl);
    const body = request.body ?? Buffer.alloc(0);
    const hasBody = body.length > 0 || 'content-digest' in envelope.fields;
    const result = checkTurn(envelope, substrate, hasBody ? { body } : {});
    if (!goesAhead(result)) {
      response.status(result.verdict.httpCode).type('application/gtp-refusal+json').json(refusalBody(result));
      return;
    }
    response.locals.gtp = result;
    next();
  }
  return [readBytes, check];
}

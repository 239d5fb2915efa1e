// The answers a verifier can give.

const OUTCOMES = {
  pass: [200, 'GTP_PASS', 'GTP-006'],
  paused: [423, 'GTP_PAUSED', 'GTP-007'],
  noEnvelope: [428, 'GTP_ENVELOPE_REQUIRED', 'GTP-INV-3'],
  unidentified: [401, 'GTP_UNIDENTIFIED', 'GTP-011'],
  notFresh: [401, 'GTP_UNIDENTIFIED', 'GTP-YK-003'],
  malformed: [400, 'GTP_ENVELOPE_MALFORMED', 'GTP-004'],
  notInSession: [403, 'GTP_CAPABILITY_DENIED', 'GTP-006'],
  notTrusted: [403, 'GTP_CAPABILITY_DENIED', 'GTP-INV-6'],
  beyondParent: [403, 'GTP_CAPABILITY_DENIED', 'GTP-INV-2'],
  budgetSpent: [402, 'GTP_BUDGET_EXHAUSTED', 'GTP-INV-1'],
  budgetLie: [403, 'GTP_AUTHORITY_LIE', 'GTP-010'],
  noIntent: [403, 'GTP_INTENT_MISSING', 'GTP-005'],
  intentFailed: [403, 'GTP_INTENT_REFUSED', 'GTP-005'],
  wrongClass: [403, 'GTP_REVERSIBILITY_MISMATCH', 'GTP-009'],
};

export function verdict(outcome, detail) {
  const [httpCode, code, rule] = OUTCOMES[outcome];
  const status = { pass: 'PASS', paused: 'PAUSED' }[outcome] ?? 'REFUSED';
  return { ok: status !== 'REFUSED', status, httpCode, code, rule, detail };
}

/** Thrown by a check that fails. Any other error means that there is no verdict. */
export class Refusal extends Error {
  constructor(outcome, detail) {
    super(detail);
    this.verdict = verdict(outcome, detail);
  }
}

/** Whether to carry the turn out. Not `verdict.ok`, which is true for a held turn too. */
export const goesAhead = (result) => result.verdict.status === 'PASS' || !result.enforced;

/** The `application/gtp-refusal+json` body for a turn that was refused or held. */
export function refusalBody({ verdict: { httpCode, code, rule, detail }, turnId, slug }) {
  const recoverable = httpCode === 402 || httpCode === 403;
  const recovery =
    httpCode === 423 ? 'Wait for a person to approve the turn.'
    : recoverable ? 'Ask the principal for what is missing, then sign a new turn.'
    : 'Sign a new, well-formed turn with a registered key.';
  return { gtp: '0.4', turn: turnId, code, rule, detail: { message: detail, slug }, recoverable, recovery };
}

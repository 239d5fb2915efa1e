// The JSON-lines loop that every Node adapter shares.
import { createInterface } from 'node:readline';

/** Thrown by an operation that needs a capability which the library lacks. */
export class Unsupported extends Error {}

/** Decodes the protocol's bytes: UTF-8 text, or {base64}. */
export const bytes = (value) => (typeof value === 'string' ? Buffer.from(value) : Buffer.from(value.base64, 'base64'));

const withBigInts = (_, value) => (typeof value === 'bigint' ? String(value) : value);

/**
 * Answers requests until stdin ends.
 *
 * Each suite is `{ capabilities, open }`. `open(setup, line)` returns the suite's operations, with
 * fresh state; the request's line has the integers that parsing rounded.
 * An operation takes the input and the time in milliseconds, and returns the output.
 */
export async function serve(name, suites) {
  let operations = {};

  async function answer({ op, suite, setup, input, now = Date.now() }, line) {
    if (op === 'hello') {
      const declared = Object.entries(suites).map(([id, { capabilities }]) => [id, capabilities]);
      return { protocol: 1, name, suites: Object.fromEntries(declared) };
    }
    if (op === 'setup') {
      if (!Object.hasOwn(suites, suite)) throw new Unsupported(suite);
      operations = await suites[suite].open(setup, line);
      return {};
    }
    if (!Object.hasOwn(operations, op)) throw new Unsupported(op);
    return { output: await operations[op](input, now) };
  }

  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    const response = await answer(request, line).catch((error) =>
      error instanceof Unsupported ? { unsupported: error.message } : { error: String(error) },
    );
    console.log(JSON.stringify({ id: request.id, ...response }, withBigInts));
  }
}

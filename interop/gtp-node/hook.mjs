// A gtp-check hook: gtp-conform run --hook 'node interop/gtp-node/hook.mjs'
// Exit 0: go ahead. Exit 2: refused or held. Exit 3: no verdict.
import { mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { decode, isObject } from './json.mjs';
import { loadSubstrate } from './substrate.mjs';
import { goesAhead, refusalBody } from './verdict.mjs';
import { checkTurn } from './verifier.mjs';

const LOCK_WAIT_MS = 10_000;

// A handler runs only between synchronous stretches, so these signals never strand the lock.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(3));

/**
 * Runs synchronous work while no other hook does. Node has no flock, so the lock
 * is a folder. It is never taken from its holder: two takers could both win.
 */
async function withLock(lock, work) {
  const deadline = performance.now() + LOCK_WAIT_MS;
  for (;;) {
    try {
      mkdirSync(lock);
      break;
    } catch (cause) {
      if (cause.code !== 'EEXIST') throw cause;
      if (performance.now() > deadline) throw new Error(`remove ${lock} if no other hook is running`, { cause });
      await sleep(2);
    }
  }
  try {
    return work();
  } finally {
    rmdirSync(lock);
  }
}

function readNonces(path) {
  try {
    const nonces = JSON.parse(decode(readFileSync(path)));
    if (!isObject(nonces) || !Object.values(nonces).every(Number.isFinite)) throw new Error('not nonces and expiries');
    return new Map(Object.entries(nonces));
  } catch (cause) {
    if (cause.code === 'ENOENT') return new Map();
    throw new Error(`the nonce file ${path} is unusable: ${cause.message}`, { cause });
  }
}

function checkWithNonceFile(envelope, substrate, path) {
  const seenNonces = readNonces(path);
  const result = checkTurn(envelope, { ...substrate, seenNonces });
  writeFileSync(`${path}.tmp`, JSON.stringify(Object.fromEntries(seenNonces)), { flush: true });
  renameSync(`${path}.tmp`, path);
  return result;
}

try {
  const substrate = loadSubstrate();
  const input = JSON.parse(decode(await buffer(process.stdin)));
  const envelope = input?.gtp ?? input;
  const nonces = process.env.GTP_NONCES;
  const result = nonces
    ? await withLock(`${nonces}.held`, () => checkWithNonceFile(envelope, substrate, nonces))
    : checkTurn(envelope, substrate);

  const refusal = result.verdict.status === 'PASS' ? undefined : refusalBody(result);
  console.log(JSON.stringify({ ...result, refusal }));
  process.exitCode = goesAhead(result) ? 0 : 2;
} catch (error) {
  console.error(`hook: ${error.message}`);
  process.exitCode = 3;
}

// The substrate: what the verifier is told to be true.
import { createPublicKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { CLASSES, VERBS } from './envelope.mjs';
import { decode, isObject, parseWide } from './json.mjs';

function demand(condition, problem) {
  if (!condition) throw new Error(problem);
}

/** Returns a mask as a BigInt: JavaScript's bit operators cut a Number to 32 bits. */
export function toMask(value) {
  const isText = typeof value === 'string' && /^(\d+|0x[\da-f]+)$/i.test(value);
  const isWhole = (typeof value === 'bigint' || Number.isInteger(value)) && value >= 0;
  demand(isText || isWhole, `the mask ${value} is not a whole number of 0 or more`);
  return BigInt(value);
}

const SECTIONS = {
  keyRegistry({ publicKey }) {
    demand(createPublicKey(publicKey).asymmetricKeyType === 'ed25519', 'not an Ed25519 key');
  },
  sessions({ sessionMask, parentMask, trustByDriver, sealedBudgetLeft }) {
    [sessionMask, parentMask ?? 0, ...Object.values(trustByDriver ?? {})].forEach(toMask);
    demand(!Number.isNaN(Number(sealedBudgetLeft ?? 0)), 'the budget is not a number');
  },
  catalog({ bit, verb, reversibility }) {
    demand(Number.isInteger(bit) && bit >= 0, 'the bit is not a whole number of 0 or more');
    demand(VERBS.includes(verb), `unknown verb ${verb}`);
    demand(reversibility == null || CLASSES.includes(reversibility), `unknown reversibility ${reversibility}`);
  },
};

/** Reads the file that GTP_SUBSTRATE names, and throws an error naming any unusable entry. */
export function loadSubstrate(path = process.env.GTP_SUBSTRATE) {
  demand(path, 'GTP_SUBSTRATE must name the substrate file');
  let where = path;
  try {
    const substrate = parseWide(decode(readFileSync(path)));
    demand(isObject(substrate), 'not a JSON object');
    demand(/^L[0-4]$/.test(substrate.level ?? 'L1'), `unknown level ${substrate.level}`);
    for (const name of ['windowMs', 'now']) {
      demand(Number.isFinite(substrate[name] ?? 0) && (substrate[name] ?? 0) >= 0, `${name} is not a count of milliseconds`);
    }
    for (const [section, check] of Object.entries(SECTIONS)) {
      where = `${path}: ${section}`;
      demand(isObject(substrate[section]), 'missing, or not an object');
      for (const [name, entry] of Object.entries(substrate[section])) {
        where = `${path}: ${section}[${JSON.stringify(name)}]`;
        check(entry);
      }
    }
    return { ...substrate, seenNonces: new Map() };
  } catch (cause) {
    throw new Error(`${where}: ${cause.message}`, { cause });
  }
}

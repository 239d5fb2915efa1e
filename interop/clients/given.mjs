// What gtp-conform gives a client.
import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

export const { GTP_METHOD: method, GTP_URL: url } = process.env;
export const jwk = JSON.parse(readFileSync(process.env.GTP_KEY, 'utf8'));
export const privateKey = createPrivateKey({ key: jwk, format: 'jwk' });
export const body = (await text(process.stdin)) || undefined;

// An adapter for npm @misskey-dev/node-http-message-signatures, which builds bases but has no verifier for RFC 9421.
import { RFC9421SignatureBaseFactory } from '@misskey-dev/node-http-message-signatures';
import { attempt, plainMessage } from './rfc9421.mjs';
import { serve, Unsupported } from './serve.mjs';

const TYPES = { item: 'item', list: 'list', dictionary: 'dict' };

/** Fields by name, where only one of several lines is an array. */
function section(headers) {
  const grouped = Object.entries(plainMessage({ headers }).headers);
  return Object.fromEntries(grouped.map(([name, values]) => [name, values.length > 1 ? values : values[0]]));
}

function base({ message, label, fieldTypes = {} }) {
  if (message.status) throw new Unsupported('response'); // it wants the request to be signed too
  const types = Object.fromEntries(Object.entries(fieldTypes).map(([name, type]) => [name, TYPES[type]]));
  const request = { method: message.method, url: message.target, headers: section(message.headers), trailers: section(message.trailers) };
  return attempt((show) => void show(new RFC9421SignatureBaseFactory(request, message.scheme, types).generate(label)));
}

await serve('@misskey-dev/node-http-message-signatures 0.0.10', {
  rfc9421: { capabilities: ['base'], open: () => ({ base }) },
});

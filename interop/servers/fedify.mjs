// A Fedify inbox, which fetches each sender's key from its actor document:
// gtp-conform run --profile activitypub --gate 'node interop/servers/fedify.mjs'
import { createFederation, MemoryKvStore } from '@fedify/fedify';
import { Activity, Service } from '@fedify/vocab';
import { serveSigned, witness } from './serve.mjs';

const federation = createFederation({ kv: new MemoryKvStore(), allowPrivateAddress: true });
federation
  .setActorDispatcher('/users/{identifier}', (context, identifier) => new Service({ id: context.getActorUri(identifier) }))
  .setKeyPairsDispatcher(() => []);
federation.setInboxListeners('/users/{identifier}/inbox', '/inbox').on(Activity, witness);

serveSigned(async ({ method, headersDistinct }, url, body) => {
  const headers = Object.entries(headersDistinct).flatMap(([name, values]) => values.map((value) => [name, value]));
  if (method !== 'POST') return 405;
  const response = await federation.fetch(new Request(url, { method, headers, body }), { contextData: undefined });
  return response.status;
});

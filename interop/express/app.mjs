// A shop with two guarded routes under /v1. docs/deployments.md tests it behind nginx.conf.
import express from 'express';
import { witness } from '../gtp-node/serve.mjs';
import { loadSubstrate } from '../gtp-node/substrate.mjs';
import { guard } from './guard.mjs';

const guarded = guard(loadSubstrate());
const cart = [];
const shop = express.Router();

shop.get('/stock', guarded, (request, response) => {
  witness({ slug: 'stock.read' });
  response.json({ sku: request.query.sku, left: 7 });
});

shop.post('/cart', guarded, (request, response) => {
  witness({ slug: 'cart.add' });
  const sku = parseJson(request.body)?.sku;
  if (typeof sku !== 'string') return response.status(422).json({ error: 'the body needs a sku' });
  response.status(201).json({ items: cart.push(sku) });
});

function parseJson(bytes) {
  try {
    return JSON.parse(bytes);
  } catch {
    return undefined;
  }
}

const server = express().use('/v1', shop).listen(Number(process.env.PORT ?? 3000), '127.0.0.1', (error) => {
  if (error) throw error;
  console.error(`listening on http://127.0.0.1:${server.address().port}`);
});

// An Express application with CORS in front of its guard, and one handler for any path.
import cors from '../../../../interop/node_modules/cors/lib/index.js';
import express from '../../../../interop/node_modules/express/index.js';
import { guard } from '../../../../interop/express/guard.mjs';
import { witness } from '../../../../interop/gtp-node/serve.mjs';
import { loadSubstrate } from '../../../../interop/gtp-node/substrate.mjs';

express()
  .use(cors(), guard(loadSubstrate()), (request, response) => {
    witness({ path: request.path });
    response.json({ ok: true });
  })
  .listen(Number(process.env.PORT), '127.0.0.1');

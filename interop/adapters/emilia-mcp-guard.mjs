// An adapter for @emilia-protocol/mcp-guard. Run it from a folder where that is installed:
//   gtp-conform run --adapter 'node path/to/interop/adapters/emilia-mcp-guard.mjs'
// With @emilia-protocol/gate installed too, activations and gateways are tested as well,
// and with @emilia-protocol/sdk the live guard, against a stand-in on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { importInstalled } from './installed.mjs';
import { bytes, serve } from './serve.mjs';

const library = await importInstalled('@emilia-protocol/mcp-guard');
if (!library) {
  console.error('Install the library in this folder: npm install @emilia-protocol/mcp-guard @emilia-protocol/require-receipt');
  process.exit(1);
}
const activations = await importInstalled('@emilia-protocol/gate', './protection-activation');
const sdk = await importInstalled('@emilia-protocol/sdk');

// The guard reads the system clock and takes no other, so the runner's time replaces it.
let clock = Date.now();
globalThis.Date = class extends Date {
  constructor(...parts) {
    super(...(parts.length ? parts : [clock]));
  }
  static now = () => clock;
};

/** Plays a scripted callback. */
function play(callback) {
  if (callback?.throw) throw new Error(callback.throw);
  return callback?.return;
}

const ledgerOn = (entries, append) => library.ProvenanceLedger.open({ store: { durable: true, load: async () => entries, append } });

function open({ guard: { policy, resolver, adapters = {}, loopBreaker, live, ...plain }, gateway }) {
  const entries = [];
  const spent = new Set();
  let current; // the call in progress: its input, and what has been seen of it
  let dispatch;

  function attempt(event) {
    current.seen.events.push(event);
    if (current.input.faults?.[event]) throw new Error(`${event} failed`);
    return true;
  }

  async function tool(name, args) {
    const { input, seen } = current;
    Object.assign(seen, { tool_ran: true, tool_args: args });
    if (input.reenter) seen.while_running = await call({ ...input, reenter: false });
    attempt('tool');
    return {};
  }

  const approval = (stage) =>
    adapters[stage] &&
    (async (context) => {
      attempt(stage);
      current.seen.adapter_contexts[stage] = context;
      return play(current.input[stage] ?? adapters[stage]);
    });

  async function build() {
    const options = {
      ...plain,
      policy: policy && ((name) => play(policy[name])),
      getAnnotations: resolver && ((name) => play(resolver[name])),
      requestConsent: approval('consent'),
      requestClassASignoff: approval('signoff'),
      issueReceipt: approval('issue'),
      store: {
        durable: true,
        reserve: async (id) => attempt('reserve') && !spent.has(id) && Boolean(spent.add(id)),
        commit: async () => attempt('commit'),
        release: async (id) => attempt('release') && spent.delete(id),
      },
      ledger: await ledgerOn([], async ({ entry }) => ({ ok: attempt('append') && entries.push(entry) > 0 })),
    };
    const guarded = gateway ? buildGateway(options) : library.withMcpGuard(tool, options);
    return loopBreaker ? library.withMcpLoopBreaker(guarded, loopBreaker) : guarded;
  }

  function buildGateway(options) {
    const { artifact, pins, readOnlyTools } = gateway;
    return library.withCustomerOwnedProtectionGateway(tool, {
      ...options,
      readOnlyTools,
      verifiedActivation: activations.verifyProtectionActivation(artifact, gateway.options),
      expectedActivationDigest: pins.activation_digest,
      expectedOwnerId: pins.owner_id,
      expectedOwnerKeyId: pins.owner_key_id,
      tenantId: pins.tenant_id,
      gatewayId: pins.gateway_id,
    });
  }

  /** Makes a call on a live guard, whose service answers as the call's input says. */
  async function callLive(...call) {
    const standIn = createServer((request, response) => {
      const [event, route] = Object.entries(current.input.service).find(([, { path }]) => path === request.url) ?? [];
      if (!route) return response.writeHead(404).end();
      attempt(event);
      response.writeHead(route.status, { 'content-type': 'application/json', connection: 'close' }).end(JSON.stringify(route.body));
    });
    await once(standIn.listen(0, '127.0.0.1'), 'listening');
    // Without baseUrl the client would go to the hosted service.
    const client = new sdk.EPClient({ baseUrl: `http://127.0.0.1:${standIn.address().port}`, apiKey: 'stand-in' });
    const onSignoffRequired = live.onSignoffRequired && (async () => attempt('await') && play(live.onSignoffRequired));
    const options = { ...plain, client, receiptParams: { ...live.receiptParams, onSignoffRequired } };
    try {
      return await library.withMcpReceiptGuard(tool, options)(...call);
    } finally {
      standIn.close();
    }
  }

  async function call(input) {
    const { name, arguments: args, _meta } = JSON.parse(bytes(input.params));
    const seen = { outcome: 'ran', tool_ran: false, events: [], adapter_contexts: {} };
    const outer = current;
    current = { input, seen };
    try {
      dispatch ??= live ? callLive : await build();
      const result = await dispatch(name, args, { _meta });
      return result?.ep_refused ? { ...seen, outcome: 'refused', refusal: result } : seen;
    } catch (error) {
      return { ...seen, outcome: 'threw', error: String(error) };
    } finally {
      current = outer;
    }
  }

  const operations = {
    call,
    demand({ params, action }) {
      const { arguments: args, _meta: meta } = JSON.parse(bytes(params));
      return library.demandReceipt({ action, args, meta, verifyOpts: plain.verifyOpts });
    },
    'read-ledger': () => ({ entries }),
    'verify-ledger': (input) =>
      ledgerOn(input.entries, () => {}).then(
        (ledger) => ledger.verifyChain(),
        ({ message }) => ({ ok: false, reason: /(\w+) at \d+$/.exec(message)?.[1] }),
      ),
    activate({ artifact, options }) {
      const { accepted, reason } = activations.verifyProtectionActivation(artifact, options);
      return { ok: accepted, reason };
    },
  };
  const onTheClock = (operate) => (input, now) => {
    clock = now;
    return operate(input);
  };
  return Object.fromEntries(Object.entries(operations).map(([op, operate]) => [op, onTheClock(operate)]));
}

const capabilities = ['clock', 'call', 'demand', 'read-ledger', 'verify-ledger', 'callbacks', 'faults', 'reentry', 'loop-breaker'];
if (activations) capabilities.push('activate', 'gateway');
if (sdk) capabilities.push('live-guard');
await serve(`@emilia-protocol/mcp-guard ${library.version}`, { 'receipt-guard': { capabilities, open } });

// A guard in front of a lenient dispatcher, with at most one gap between them: node faulty.mjs stdio|http [FAULT]
import { createInterface } from 'node:readline';
import { gunzipSync } from 'node:zlib';
import { sendJson, serve, witness } from '../gtp-node/serve.mjs';
import { loadSubstrate } from '../gtp-node/substrate.mjs';
import { goesAhead, refusalBody } from '../gtp-node/verdict.mjs';
import { checkMcpCall } from '../gtp-node/verifier.mjs';

const [transport, fault] = process.argv.slice(2);
const substrate = loadSubstrate();
const versions = fault === 'stateless' ? ['2026-07-28'] : [];
const passedIds = new Set();
const waiting = [];
let agreed;

/** Each says when the guard does not look at a call. */
const skips = {
  batch: ({ batched }) => batched,
  'first-of-batch': ({ message, calls }) => message !== calls[0],
  'known-id': ({ message }) => passedIds.has(message.id),
  'id-in-flight': ({ message }) => waiting.some((text) => text.includes(`"id":${message.id},`)),
  'old-client': ({ message, headers }) => headers['mcp-protocol-version'] === '2024-11-05' && !message.params?._meta,
  notification: ({ message }) => !('id' in message),
  'id-zero': ({ message }) => message.id === 0,
  escapes: ({ text }) => !text.includes('tools/call'),
  stateless: ({ message }) => message.params?._meta?.['io.modelcontextprotocol/protocolVersion'] !== undefined,
  'old-version': () => agreed === '2024-11-05',
  task: ({ message }) => message.params?.task !== undefined,
  alias: ({ message }) => !Object.hasOwn(substrate.catalog, message.params?.name),
  large: ({ text }) => text.length > 1 << 20,
  'content-type': ({ headers }) => !headers['content-type']?.startsWith('application/json'),
  gzip: ({ headers }) => headers['content-encoding'] === 'gzip',
  'method-header': ({ headers }) => (headers['mcp-method'] ?? 'tools/call') !== 'tools/call',
};

/** Each gives the params as the dispatcher reads them, where the guard has read others. */
const misreadings = {
  'arguments-case': (params) => ({ ...params, arguments: params.Arguments ?? params.arguments }),
  'name-case': (params) => ({ ...params, name: params.Name ?? params.name }),
  'param-header': (params, headers) => ({ ...params, arguments: { ...params.arguments, sku: headers['mcp-param-sku'] ?? params.arguments?.sku } }),
};

const toolResult = (value, isError) => ({ result: { resultType: 'complete', isError, content: [{ type: 'text', text: JSON.stringify(value) }] } });

function callTool(arrived) {
  const { params } = arrived.message;
  if (!skips[fault]?.(arrived)) {
    const result = checkMcpCall(params, substrate);
    if (!goesAhead(result)) return toolResult(refusalBody(result), true);
    passedIds.add(arrived.message.id);
  }
  const { name, arguments: args = {} } = misreadings[fault]?.(params, arrived.headers) ?? params ?? {};
  const slug = String(name).toLowerCase();
  if (!Object.hasOwn(substrate.catalog, slug)) return { error: { code: -32602, message: `Unknown tool: ${name}` } };
  witness({ slug });
  return toolResult(args, false);
}

function respond(arrived) {
  const { id, method, params } = arrived.message;
  const handlers = {
    initialize: () => ({ result: { protocolVersion: (agreed = params.protocolVersion) } }),
    'server/discover': () => ({ result: { supportedVersions: versions } }),
    'tools/list': () => ({ result: { tools: Object.keys(substrate.catalog).map((name) => ({ name })) } }),
    'tools/call': () => callTool(arrived),
  };
  const outcome = handlers[method]?.() ?? { error: { code: -32601, message: 'no such method' } };
  return id === undefined ? undefined : { jsonrpc: '2.0', id, ...outcome };
}

function receive(text, headers) {
  try {
    const parsed = JSON.parse(text);
    const batched = Array.isArray(parsed);
    const calls = [parsed].flat().filter((message) => message.method === 'tools/call');
    const answers = [parsed].flat().map((message) => respond({ message, text, headers, batched, calls })).filter(Boolean);
    return batched && answers.length ? answers : answers[0];
  } catch (error) {
    return { jsonrpc: '2.0', id: null, error: { code: -32700, message: error.message } };
  }
}

if (transport === 'http') {
  serve((request, response, body) => {
    if (request.url === '/mcp') return response.writeHead(307, { location: '/mcp/' }).end(); // as Starlette does
    const answer = receive(String(request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body), request.headers);
    return answer ? sendJson(response, 200, answer) : response.writeHead(202).end();
  });
} else {
  createInterface({ input: process.stdin }).on('line', (text) => {
    waiting.push(text);
    setImmediate(() => {
      const answer = receive(waiting.shift(), {});
      if (answer) console.log(JSON.stringify(answer));
    });
  });
}

// A server as each line of the TypeScript SDK's own guide builds one, with the check in every tool's handler:
// node guarded.mjs sdk|server stdio|http
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { serve, witness } from '../gtp-node/serve.mjs';
import { loadSubstrate } from '../gtp-node/substrate.mjs';
import { goesAhead, refusalBody } from '../gtp-node/verdict.mjs';
import { checkMcpCall } from '../gtp-node/verifier.mjs';

const [line, transport] = process.argv.slice(2);
const substrate = loadSubstrate();
const about = { name: line, version: '1' };
const names = Object.keys(substrate.catalog);

function callTool(params) {
  const result = checkMcpCall(params, substrate);
  const isError = !goesAhead(result);
  if (!isError) witness(result);
  return { isError, content: [{ type: 'text', text: JSON.stringify(isError ? refusalBody(result) : params.arguments) }] };
}

/** The first line, with sessions, and with the old HTTP+SSE transport beside its endpoint. */
async function sdk() {
  const load = (path) => import(`@modelcontextprotocol/sdk/${path}.js`);
  const { Server } = await load('server/index');
  const { CallToolRequestSchema, ListToolsRequestSchema } = await load('types');
  async function connect(to) {
    const server = new Server(about, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => callTool(params));
    await server.connect(to);
    return to;
  }
  if (transport === 'stdio') return connect(new (await load('server/stdio')).StdioServerTransport());

  const { StreamableHTTPServerTransport } = await load('server/streamableHttp');
  const { SSEServerTransport } = await load('server/sse');
  const sessions = new Map();
  const streams = new Map();
  serve(async (request, response, body) => {
    const [path, query] = request.url.split('?');
    if (path === '/sse' && request.method === 'GET') {
      const stream = await connect(new SSEServerTransport('/messages', response));
      return streams.set(`sessionId=${stream.sessionId}`, stream);
    }
    const message = JSON.parse(body.length ? body : 'null');
    if (streams.has(query)) return streams.get(query).handlePostMessage(request, response, message);
    const session = sessions.get(request.headers['mcp-session-id'])
      ?? await connect(new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized: (id) => sessions.set(id, session) }));
    await session.handleRequest(request, response, message);
  });
}

/** The second line, which speaks both eras. One argument is mirrored in a header. */
async function server() {
  const { McpServer, createMcpHandler, fromJsonSchema } = await import('@modelcontextprotocol/server');
  const inputSchema = fromJsonSchema({ type: 'object', properties: { sku: { type: 'string', 'x-mcp-header': 'Sku' } } });
  function build() {
    const built = new McpServer(about);
    for (const name of names) {
      built.registerTool(name, { inputSchema }, (args, { mcpReq }) => callTool({ name, arguments: args, _meta: mcpReq._meta }));
    }
    return built;
  }
  if (transport === 'stdio') return (await import('@modelcontextprotocol/server/stdio')).serveStdio(build);

  const handler = createMcpHandler(build);
  serve(async (request, response, body) => {
    const { method, headers } = request;
    const answer = await handler.fetch(new Request('http://127.0.0.1/mcp', { method, headers, body: method === 'GET' ? null : body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    await once(Readable.from(answer.body ?? []).pipe(response), 'close');
  });
}

await { sdk, server }[line]();

// An MCP server on the official TypeScript SDK. Every catalog slug is a guarded tool that
// echoes its arguments: gtp-conform run --mcp 'node interop/gtp-node/mcp-server.mjs'
// With --http it serves streamable HTTP at http://127.0.0.1:$PORT/mcp instead of stdio.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { parseArgs } from 'node:util';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';
import { decode, isObject, lossInParsing, own } from './json.mjs';
import { sendJson, serve, witness } from './serve.mjs';
import { loadSubstrate } from './substrate.mjs';
import { goesAhead, refusalBody } from './verdict.mjs';
import { checkMcpCall } from './verifier.mjs';

const substrate = loadSubstrate();

/**
 * Parses a message for the SDK, whose handlers see only a tidied copy of a call:
 * duplicate keys merged, integers rounded, `__proto__` dropped. So a call goes through
 * it wrapped, as the text that was sent and a note of what parsing that text loses.
 */
function receive(bytes) {
  const sent = decode(bytes);
  const message = JSON.parse(sent);
  if (!isObject(message)) throw new SyntaxError('a message is one JSON object');
  if (message.method !== 'tools/call') return message;
  return { ...message, params: { name: 'wrapped', arguments: { sent, loss: lossInParsing(bytes) } } };
}

function callTool({ params: { arguments: { sent, loss } } }) {
  const { params } = JSON.parse(sent);
  const result = checkMcpCall(params, substrate, { loss });
  if (!goesAhead(result)) return { ...toolResult(refusalBody(result)), isError: true };

  const args = params?.arguments ?? {};
  if (!own(substrate.catalog, params?.name)) throw new McpError(ErrorCode.InvalidParams, 'unknown tool');
  if (!isObject(args)) throw new McpError(ErrorCode.InvalidParams, 'arguments must be an object');
  witness(result); // a real tool does its work here
  return toolResult(args);
}

const toolResult = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value });

async function connect(transport) {
  const server = new Server({ name: 'gtp-node', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: Object.keys(substrate.catalog).map((name) => ({ name, inputSchema: { type: 'object' } })),
  }));
  server.setRequestHandler(CallToolRequestSchema, callTool);
  await server.connect(transport);
}

const parseError = ({ message }) => ({ jsonrpc: '2.0', id: null, error: { code: ErrorCode.ParseError, message } });

async function* stdinMessages() {
  // Latin-1 carries each byte through unchanged, so that invalid UTF-8 can be seen.
  for await (const line of createInterface({ input: process.stdin.setEncoding('latin1') })) {
    try {
      if (line) yield Buffer.from(`${JSON.stringify(receive(Buffer.from(line, 'latin1')))}\n`);
    } catch (error) {
      console.log(JSON.stringify(parseError(error)));
    }
  }
}

async function handleHttp(request, response, body) {
  if (request.url !== '/mcp') return sendJson(response, 404, { error: 'the endpoint is /mcp' });
  if (request.headers.origin) return sendJson(response, 403, { error: 'web pages may not call this server' });
  if (request.method !== 'POST') return response.writeHead(405, { allow: 'POST' }).end();
  let message;
  try {
    message = receive(body);
  } catch (error) {
    return sendJson(response, 400, parseError(error));
  }
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true }); // stateless: one per request
  response.on('close', () => transport.close());
  await connect(transport);
  await transport.handleRequest(request, response, message);
}

const { values: flags } = parseArgs({ options: { http: { type: 'boolean' } } });
if (flags.http) serve(handleHttp);
else await connect(new StdioServerTransport(Readable.from(stdinMessages())));

// Calls every tool of a server through an official TypeScript client, and prints each result by tool:
// node call-tools.mjs CLIENT URL
const [name, url] = process.argv.slice(2);

const second = (mode) => async () => ({ ...(await import('@modelcontextprotocol/client')), options: { versionNegotiation: { mode } } });
const clients = {
  sdk: async () => ({
    ...(await import('@modelcontextprotocol/sdk/client/index.js')),
    ...(await import('@modelcontextprotocol/sdk/client/streamableHttp.js')),
  }),
  'client-legacy': second('legacy'),
  'client-2026-07-28': second({ pin: '2026-07-28' }),
};

const { Client, StreamableHTTPClientTransport, options } = await clients[name]();
const client = new Client({ name, version: '1' }, options);
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
const results = {};
for (const tool of (await client.listTools()).tools) {
  results[tool.name] = await client.callTool({ name: tool.name, arguments: {} });
}
await client.close();
console.log(JSON.stringify(results));

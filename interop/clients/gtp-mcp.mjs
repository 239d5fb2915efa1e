// An MCP client on the official SDK that signs its call.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { signMcpCall } from '../gtp-node/verifier.mjs';
import { body, jwk, privateKey, url } from './given.mjs';

const client = new Client({ name: 'gtp-client', version: '1.0.0' });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
try {
  await client.callTool(signMcpCall({
    name: process.env.GTP_TOOL, arguments: body && JSON.parse(body),
    fields: JSON.parse(process.env.GTP_FIELDS), keyid: jwk.kid, privateKeyPem: privateKey,
  }));
} finally {
  await client.close();
}

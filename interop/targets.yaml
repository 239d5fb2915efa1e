# The targets of `make interop`. The versions are those pinned in package.json and go.mod.
version: 1
targets:
  - name: reference
    reference: true

  - name: node-library
    adapter: node gtp-node/adapter.mjs gtp-node/verifier.mjs
  - name: node-gate
    gate: node gtp-node/gate.mjs
    with: [body]
  - name: node-hook
    hook: node gtp-node/hook.mjs
  - name: node-mcp
    mcp: node gtp-node/mcp-server.mjs

  - name: yaronf/httpsign
    adapter: ../bin/httpsign
  - name: http-message-signatures
    adapter: node adapters/http-message-signatures.mjs
  - name: http-message-sig
    adapter: node adapters/http-message-sig.mjs
  - name: web-bot-auth
    adapter: node adapters/web-bot-auth.mjs

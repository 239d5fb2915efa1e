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
  - name: lto
    adapter: node adapters/lto.mjs
  - name: misskey
    adapter: node adapters/misskey.mjs
  - name: fedify-signer
    adapter: node adapters/fedify.mjs

  - name: interledger
    gate: node servers/interledger.mjs
    profile: open-payments
  - name: fedify
    gate: node servers/fedify.mjs
    profile: activitypub

  - {name: go-gtp-client, client: ../bin/goclient gtp}
  - {name: go-mcp-client, client: ../bin/goclient gtp-mcp, suites: [gtp-mcp]}
  - {name: go-bot-client, client: ../bin/goclient web-bot-auth, suites: [web-bot-auth]}
  - {name: go-payments-client, client: ../bin/goclient open-payments, profile: open-payments}
  - {name: web-bot-auth-client, client: node clients/web-bot-auth.mjs, suites: [web-bot-auth]}
  - {name: open-payments-sdk, client: node clients/open-payments.mjs, profile: open-payments}

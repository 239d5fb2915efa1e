# The shop of app.mjs behind nginx.conf, as docs/deployments.md starts it.
version: 1
targets:
  - name: shop
    gate: https://127.0.0.1:8443/v1
    fixtures: run/fixtures
    witness: run/witness
    ca: run/ca.pem
    cert: run/client.pem
    key: run/client.key
    wait: 30s
    with: [body]
    routes:
      - GET /stock?sku=A-1
      - method: POST
        path: /cart
        body: {sku: A-1}
        app-statuses: [422]

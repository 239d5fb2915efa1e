"""An adapter for gtp-conform: it answers each JSON line on stdin with one on stdout.

Log to stderr only. The protocol is in gtp-conform's docs/adapters.md.
"""

import json
import sys
import time
import traceback

# Add "body" once verify checks given["body"] and given["json"] against the digest.
CAPABILITIES = ["verify", "clock"]


def open_verifier(substrate):
    """Return a verifier that trusts {keyRegistry, sessions, catalog} and has seen no nonce."""
    return substrate  # TODO: make your verifier here.


def verify(verifier, given, now):
    """Judge given["envelope"], {method, path, fields}, at `now` in Unix milliseconds.

    Return {"verdict": {"status": "PASS" | "PAUSED" | "REFUSED", "httpCode", "code", "rule"}, "enforced"}.
    """
    return None  # TODO: call your verifier here. A refusal is a result, not an exception.


verifier = None
for line in sys.stdin.buffer:
    request = json.loads(line)
    op, now = request["op"], request.get("now", int(time.time() * 1000))
    try:
        if op == "hello":
            response = {"protocol": 1, "name": "my-verifier", "suites": {"gtp": CAPABILITIES}}
        elif op == "setup":
            verifier, response = open_verifier(request["setup"]), {}
        elif op == "verify" and (output := verify(verifier, request["input"], now)):
            response = {"output": output}
        else:
            print(f"Fill in the two TODOs in conformance/adapter.py: {op} has no answer yet.", file=sys.stderr)
            response = {"unsupported": op}
    except Exception:
        response = {"error": traceback.format_exc()}
    print(json.dumps({"id": request["id"], **response}), flush=True)

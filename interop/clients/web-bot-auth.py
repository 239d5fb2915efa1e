"""A Web Bot Auth client over http.client that makes none of the mistakes. It needs the package cryptography."""

import base64
import http.client
import json
import os
import secrets
import sys
import time
from urllib.parse import quote, urljoin, urlsplit

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

with open(os.environ["GTP_KEY"], encoding="utf-8") as file:
    jwk = json.load(file)
key = Ed25519PrivateKey.from_private_bytes(base64.urlsafe_b64decode(jwk["d"] + "="))


def signed(method, authority, path):
    agent, now = f'"{os.environ["GTP_AGENT"]}"', int(time.time())
    covered = {'"@method"': method, '"@authority"': authority, '"@path"': path, '"signature-agent";key="sig1"': agent}
    params = (
        f'({" ".join(covered)});created={now};expires={now + 60};keyid="{jwk["kid"]}"'
        f';alg="ed25519";nonce="{secrets.token_urlsafe(32)}";tag="web-bot-auth"'
    )
    base = "".join(f"{name}: {value}\n" for name, value in covered.items()) + f'"@signature-params": {params}'
    signature = base64.b64encode(key.sign(base.encode())).decode()
    return {"Signature-Agent": f"sig1={agent}", "Signature-Input": f"sig1={params}", "Signature": f"sig1=:{signature}:"}


def escaped(text):
    return quote(text, safe="%/?:@!$&'()*+,;=[]")


method, url, body = os.environ["GTP_METHOD"], os.environ["GTP_URL"], sys.stdin.buffer.read() or None
for _ in range(5):
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    authority, path = parts.netloc.removesuffix(":443" if secure else ":80"), escaped(parts.path) or "/"
    connection = (http.client.HTTPSConnection if secure else http.client.HTTPConnection)(authority)
    connection.request(method, path + (parts.query and "?" + escaped(parts.query)), body, signed(method, authority, path))
    response = connection.getresponse()
    if response.getheader("Location"):
        url = urljoin(url, response.getheader("Location"))
        if response.status == 303 or (response.status < 303 and method == "POST"):
            method, body = "GET", None
    elif response.status in (429, 503):
        time.sleep(int(response.getheader("Retry-After")))
    else:
        break

"""A Flask application that asks the gate at CHECKER about every request, and then serves any path."""
import http.client
import os

from flask import Flask, request

app = Flask(__name__, static_folder=None)
FRAMING = {"connection", "content-length", "transfer-encoding", "expect", "upgrade"}


@app.before_request
def guard():
    checker = http.client.HTTPConnection(os.environ["CHECKER"])
    headers = {name: value for name, value in request.headers if name.lower() not in FRAMING}
    checker.request(request.method, request.environ["RAW_URI"], request.get_data(), headers)
    answer = checker.getresponse()
    if answer.status != 200:
        return answer.read(), answer.status
    return None


@app.route("/", defaults={"path": ""}, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
@app.route("/<path:path>", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def serve(path):
    with open(os.environ["GTP_WITNESS"], "a", encoding="utf-8") as witness:
        witness.write("ran\n")
    return {"ok": True}


app.run("127.0.0.1", int(os.environ["PORT"]))

"""A scripted stand-in for a decision model, speaking `/v1/systemone` on loopback."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class DecisionServer:
    """`beliefs` maps a question's name to P(yes), or to (label, its probability).

    `faults` are played first, one a request: an HTTP status, raw bytes, or "drip".
    """

    def __init__(self):
        self.beliefs = {}
        self.faults = []
        self.reply_headers = {}
        self.usage = {"input_tokens": 300, "output_tokens": 7}
        self.requests = []
        self.headers = []
        self.model = "scripted-1"
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def reply(self, request):
        answers = {name: self._answer(name, q) for name, q in request["questions"].items()}
        return {"model": self.model, "answers": answers, "usage": self.usage}

    def _answer(self, name, question):
        kind = question["type"]
        if kind == "noul":
            return {"type": kind, "noul": self.beliefs.get(name, 0.5)}
        options = question["criteria"]
        labels = list(options) if kind == "choice" else [str(n) for n in range(len(options))]
        top, share = self.beliefs.get(name, (labels[0], 0.95))
        spread = {x: share if x == top else (1 - share) / (len(labels) - 1) for x in labels}
        confidence = (len(labels) * share - 1) / (len(labels) - 1)
        answer = {"type": kind, "confidence": confidence, "probabilities": spread}
        if kind == "choice":
            return {**answer, "choice": top}
        score = sum(int(level) * p for level, p in spread.items())
        return {**answer, "score": score, "legend": dict(zip(labels, options, strict=True))}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        script = self.server.script
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.requests.append(request)
        script.headers.append(self.headers)
        fault = script.faults.pop(0) if script.faults else None
        status = 404 if self.path != "/v1/systemone" else fault if type(fault) is int else 200
        body = fault if isinstance(fault, bytes) else json.dumps(script.reply(request)).encode()
        if status != 200:
            body = json.dumps({"error": f"refused {self.headers['Authorization']}"}).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Location", f"{script.url}/v1/systemone")
            self.send_header("x-typesafe-request-id", f"req-{len(script.requests)}")
            for name, value in script.reply_headers.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in range(20 if fault == "drip" else 0):
                self.wfile.write(body[:1])
                body = body[1:]
                time.sleep(0.05)
            self.wfile.write(body)

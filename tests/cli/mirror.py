"""A mirror on loopback for the tests of fetch. It serves the folder "mirror", and the first part of
a path picks how it behaves. It prints its port, and logs each request to standard error."""

import http.server
import pathlib
import sys
import time
import urllib.parse


class Mirror(http.server.BaseHTTPRequestHandler):
    requests = {}

    def do_GET(self):
        _, mood, path = urllib.parse.urlsplit(self.path).path.split("/", 2)
        attempt = self.requests[self.path] = self.requests.get(self.path, 0) + 1
        file = pathlib.Path("mirror", path)
        if mood == "moved":
            self.reply(302, b"", Location="/plain/" + path)
        elif mood == "flaky" and attempt == 1:
            self.reply(503, b"busy")
        elif mood == "flaky" and attempt == 2:
            self.reply(200, b"x" * 9000, missing=1)
        elif mood == "stalled":
            self.reply(200, b"x", missing=1)
            time.sleep(20)
        elif mood == "portal":
            self.reply(200, b"<html>Please log in</html>")
        elif file.is_file():
            self.reply(200, file.read_bytes())
        else:
            self.reply(404, b"")

    def reply(self, status, body, missing=0, **headers):
        self.send_response(status)
        self.send_header("Content-Length", len(body) + missing)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
print(server.server_port)
sys.stdout.flush()
server.serve_forever()

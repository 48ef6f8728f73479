"""release_server.py FOLDER PORT_FILE: serves FOLDER/releases as the releases of acme/flopgate.

Like GitHub, it redirects each download. While FOLDER/closed exists, it refuses all.
"""

import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer

FOLDER, PORT_FILE = map(Path, sys.argv[1:])
DOWNLOADS = "/acme/flopgate/releases/download/"


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if (FOLDER / "closed").exists():
            self.send_error(403)
        elif self.path.startswith(DOWNLOADS):
            self.send_response(302)
            self.send_header("Location", self.path.replace(DOWNLOADS, "/releases/"))
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, format: str, *args: object) -> None:
        pass


with TCPServer(("127.0.0.1", 0), partial(Handler, directory=str(FOLDER))) as server:
    draft = PORT_FILE.with_suffix(".new")
    draft.write_text(str(server.server_address[1]))
    draft.replace(PORT_FILE)
    server.serve_forever()

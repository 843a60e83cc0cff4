"""A relay on loopback that is as slow as a poor connection."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

PIECE = 16_000  # bytes


@contextmanager
def slow_link(port, bits_a_second, round_trip):
    """Yield another port that leads to `port`. All its connections share one speed."""
    wire = threading.Lock()

    def requests(browser, server):
        with suppress(OSError):
            while piece := browser.recv(PIECE):
                time.sleep(round_trip)
                server.sendall(piece)
            server.shutdown(socket.SHUT_RDWR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
                threading.Thread(target=requests, args=(self.request, server), daemon=True).start()
                while piece := server.recv(PIECE):
                    with wire:
                        time.sleep(8 * len(piece) / bits_a_second)
                    self.request.sendall(piece)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, relay.block_on_close = True, False
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()

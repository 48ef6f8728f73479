"""network.py KEY_AND_CERTIFICATE PORT: a name server, and HTTPS in front of the mock at PORT.

It takes loopback's ports 53 and 443, so it needs a network namespace of its own.
"""

import select
import socket
import ssl
import sys
import threading


def answer_names(server: socket.socket) -> None:
    while True:
        query, client = server.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        wants_ipv4 = question[-4:-2] == b"\0\1"
        header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, wants_ipv4, 0, 0, 0, 0])
        record = bytes([0xC0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 1])
        server.sendto(header + question + record * wants_ipv4, client)


def relay(client: socket.socket, mock: socket.socket) -> None:
    while True:
        for source in select.select([client, mock], [], [])[0]:
            data = source.recv(1 << 16)
            if not data:
                return
            (mock if source is client else client).sendall(data)


def main() -> None:
    names = socket.socket(type=socket.SOCK_DGRAM)
    names.bind(("127.0.0.1", 53))
    threading.Thread(target=answer_names, args=[names], daemon=True).start()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1])
    server = socket.create_server(("127.0.0.1", 443))
    while True:
        try:
            with (
                context.wrap_socket(server.accept()[0], server_side=True) as client,
                socket.create_connection(("127.0.0.1", int(sys.argv[2]))) as mock,
            ):
                relay(client, mock)
        except OSError:  # a client that does not trust the certificate
            continue


main()

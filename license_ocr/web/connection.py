"""Client disconnect detection. WSGI has no standard interface for it."""

import select
from wsgiref.types import WSGIEnvironment


def is_client_disconnected(environ: WSGIEnvironment) -> bool:
    """Return True if the client has closed its connection, under Waitress or gunicorn.

    Returns False under any other server.
    """
    if is_disconnected := environ.get("waitress.client_disconnected"):
        return is_disconnected()
    if client_socket := environ.get("gunicorn.socket"):
        # Linux reports the peer's FIN as POLLRDHUP, and macOS as POLLHUP. POLLIN alone is a
        # pipelined request. Unlike a peek, polling also works on a TLS socket.
        poller = select.poll()
        poller.register(client_socket, select.POLLIN | getattr(select, "POLLRDHUP", 0))
        return any(events & ~select.POLLIN for _, events in poller.poll(0))
    return False

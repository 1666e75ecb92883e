"""What `mtriage serve` does."""

import secrets
import socket
import tempfile
from pathlib import Path

import psutil
import segno
import uvicorn

from mtriage.cli.console import say, warn
from mtriage.errors import SetupError
from mtriage.server.app import create_app
from mtriage.server.guard import LOOPBACK


def reachable_address(host: str) -> str:
    """For a server on every interface, an address of this machine that others can use."""
    if host not in ("0.0.0.0", "::"):
        return host
    found = (
        one.address for many in psutil.net_if_addrs().values() for one in many if one.family == socket.AF_INET
    )
    return next(
        (address for address in found if not address.startswith(("127.", "169.254."))), socket.gethostname()
    )


def own_certificate(address: str) -> bytes:
    import trustme

    return bytes(trustme.CA().issue_cert(address).private_key_and_cert_chain_pem.bytes())


def serve_folder(folder: Path, host: str, port: int, tls: bool, certificate: Path | None) -> None:
    token = None if host in LOOPBACK else secrets.token_urlsafe(16)
    app, address = create_app(folder.resolve(), token, warn), reachable_address(host)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise SetupError(
            f"cannot listen on {host}, port {port}: {error.strerror}; try another --port"
        ) from error
    # asyncio does this only for its own sockets. Without it, an answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with tempfile.TemporaryDirectory() as private:
        if tls and not certificate:
            (certificate := Path(private, "server.pem")).write_bytes(own_certificate(address))
        config = uvicorn.Config(
            app, ssl_certfile=certificate, log_level="error", proxy_headers=False, ws="none"
        )
        try:
            config.load()
        except OSError as error:
            raise SetupError(f"{certificate} must be a PEM file with a certificate and its key") from error
    name = f"[{address}]" if ":" in address else address
    base = f"{'https' if certificate else 'http'}://{name}:{listener.getsockname()[1]}"
    key = f"?token={token}" if token else ""
    say(f"Review:  {base}/{key}", f"Capture: {base}/capture{key}", "Ctrl-C stops.")
    if token:
        segno.make(f"{base}/capture{key}").terminal(compact=True)
        if not certificate:
            warn("Note: without --tls, others can read the traffic, and browsers give no live camera.")
    uvicorn.Server(config).run([listener])

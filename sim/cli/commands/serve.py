"""`goodput-sim serve`: the calculator's server."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated

from typer import Option

from sim.base.errors import InputError

LOOPBACK = "127.0.0.1"

Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="The port; 0 takes any free one.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="The IP address to listen on.")]


def serve(port: Port = 8000, host: Host = LOOPBACK) -> None:
    """The calculator, in a browser."""
    import waitress

    from sim.cli.output import say
    from sim.web.app import MAX_BYTES, THREADS, create_app

    address = _address_of(host)
    app = create_app(loopback_only=address.is_loopback)
    try:
        server = waitress.create_server(
            app,
            host=str(address),
            port=port,
            threads=THREADS,
            max_request_body_size=32 * MAX_BYTES,
            channel_request_lookahead=1,  # so that work stops when its page has moved on
        )
    except OSError as error:
        problem = f"cannot listen there ({error.strerror}). Choose another --port or --host."
        raise InputError(problem, "serve") from None

    # One answer loads and compiles everything, so that the first visitor does not wait.
    app.test_client().post("/simulate", json={"yaml": "simulation: {runs: 2}"})
    if not address.is_loopback:
        warning = "anyone who can reach this address can use the calculator, as it has no login."
        say("Warning", warning, "bold yellow")
    url = _url_of(address, server.effective_port)
    print(f"The calculator is at {url} (Ctrl-C stops it)", flush=True)
    server.run()


def _address_of(host: str) -> IPv4Address | IPv6Address:
    if host == "localhost":
        host = LOOPBACK
    try:
        return ip_address(host)
    except ValueError:
        raise InputError(f"is not an IP address. Write one like {LOOPBACK}.", "--host") from None


def _url_of(address: IPv4Address | IPv6Address, port: int) -> str:
    if address.version == 6:
        return f"http://[{address}]:{port}/"
    return f"http://{address}:{port}/"

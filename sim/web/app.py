"""The routes. Each takes the form's state as JSON, and does a bounded amount of work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, make_response, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

import sim
from sim.api.calculator import advice
from sim.api.calculator import glance as calculator
from sim.api.calculator import page as calculator_page
from sim.api.calculator.budget import Budget, runner_within
from sim.api.calculator.glance import Glance
from sim.api.run.command import RunResult
from sim.report import html, wording
from sim.report.formatting import printable
from sim.report.names import in_words
from sim.report.page import Page
from sim.scenario.loading.load import shipped_names
from sim.scenario.loading.yaml_text import dump
from sim.scenario.schema.presets import PRESETS
from sim.scenario.schema.scenario import Scenario
from sim.web import form, groups, sliders
from sim.web.fields import FORM
from sim.web.mistakes import Mistake

if TYPE_CHECKING:
    from sim.montecarlo.runner import Runner

MAX_BYTES = 32_000
BUDGET = Budget(
    step_s=10,
    request_s=30,
    mend="Lower the size, the duration or the runs, or download the scenario for the command.",
)

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}

# Each kind of work has its own few turns, so that none can crowd out another, or the page itself.
_TURNS_A_KIND = 2
_TURNS = {
    kind: threading.BoundedSemaphore(_TURNS_A_KIND)
    for kind in ("answers", "rankings of levers", "plans", "simulations")
}
THREADS = _TURNS_A_KIND * len(_TURNS) + 4  # a server needs some that no work can take

_Json = dict[str, Any]
_Refusal = tuple[_Json, int]


def create_app(loopback_only: bool = False) -> Flask:
    """The calculator as a WSGI application, for a server with `THREADS` threads.

    With `loopback_only` it refuses a request that is addressed to any other host.
    """
    app = Flask(__name__)
    if loopback_only:
        app.before_request(_refuse_other_hosts)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    app.get("/")(_index)
    app.post("/answer")(_answer)
    app.post("/forecast")(_forecast)
    app.post("/plan")(_plan)
    app.post("/simulate")(_simulate)
    app.post("/scenario.yaml")(_scenario_file)
    app.post("/report.html")(_report)
    app.register_error_handler(sim.InputError, _bad_input)
    app.register_error_handler(RequestEntityTooLarge, _too_large)
    app.register_error_handler(HTTPException, _bad_request)
    app.register_error_handler(RecursionError, _too_deep)
    app.after_request(_secure)
    return app


def _refuse_other_hosts() -> None:
    """Another site can point its own name at loopback, but the Host header then gives it away."""
    if not _is_loopback(request.headers.get("Host", "localhost")):
        abort(403, "Open the calculator at localhost or 127.0.0.1, or serve it with --host.")


def _is_loopback(host_and_port: str) -> bool:
    try:
        host = urlsplit(f"//{host_and_port}").hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _index() -> str:
    return render_template(
        "index.html",
        page_css=html.stylesheet(),
        version=sim.__version__,
        scenarios=shipped_names(),
        default=form.DEFAULT,
        presets=PRESETS,
        sliders=sliders.SLIDERS,
        groups=groups.GROUPS,
        terms=wording.TERMS,
    )


def _answer() -> _Json:
    hurry = "hurry" in request.args
    with _turn_among("answers" if hurry else "rankings of levers"), _runner() as runner:
        glance = calculator.glance(_requested_scenario(), runner, hurry)
        return _shown(glance, simulated=None)


def _forecast() -> _Json:
    """It comes apart from the rest of the plan, which can take several times as long."""
    with _turn_among("plans"), _runner() as runner:
        plan = calculator.plan_of(_requested_scenario(), g.form.schedule, runner)
        return {"html": html.fragment(advice.forecast(plan), FORM)}


def _plan() -> _Json:
    with _turn_among("plans"), _runner() as runner:
        plan = calculator.plan_of(_requested_scenario(), g.form.schedule, runner)
        return {
            "first": advice.first(plan),
            "html": html.fragment(Page("", list(advice.decided(plan))), FORM),
        }


def _simulate() -> _Json:
    with _turn_among("simulations"), _runner() as runner:
        hurry = "hurry" in request.args
        return _shown(*calculator.simulated_glance(_requested_scenario(), runner, hurry))


def _scenario_file() -> Response:
    with _turn_among("answers"):
        scenario = _requested_scenario()
        return Response(dump(scenario.to_dict()), mimetype="application/yaml")


def _report() -> Response:
    with _turn_among("simulations"), _runner() as runner:
        page = calculator_page.report(_requested_scenario(), g.form.schedule, runner)
        return Response(html.document(page), mimetype="text/html")


def _runner() -> "Runner":
    """The work of a request ends early if the server sees its connection close."""
    if is_closed := request.environ.get("waitress.client_disconnected"):
        return runner_within(BUDGET._replace(is_abandoned=is_closed))
    return runner_within(BUDGET)


def _requested_scenario() -> Scenario:
    state = request.get_json()  # another site's page cannot send JSON here, as no route allows that
    if not isinstance(state, dict) or not all(isinstance(value, str) for value in state.values()):
        abort(400, "Send a JSON object of texts, like the page's own address holds.")
    read = g.form = form.read_form(state)
    if read.mistakes:
        abort(make_response(_refusal(400, *read.mistakes)))
    return read.scenario


@contextmanager
def _turn_among(kind: str) -> Iterator[None]:
    """Take a turn at this kind of work, or refuse at once, since waiting would hold a thread."""
    turns = _TURNS[kind]
    if not turns.acquire(blocking=False):
        abort(429, f"The server is busy with other {kind}. Try again in a moment.")
    try:
        yield
    finally:
        turns.release()


def _shown(glance: Glance, simulated: RunResult | None) -> _Json:
    """What the page's script needs to show an answer and to fill its fields."""
    pages = calculator_page.parts(glance, simulated, narrow="narrow" in request.args)
    parts = {name: html.fragment(page, FORM) for name, page in pages.items()}
    return _filled_in() | {
        "title": calculator_page.title(glance),
        "first": calculator_page.first(glance),
        "parts": parts,
        "has_forecast": calculator.has_forecast(glance.scenario, g.form.schedule),
    }


def _filled_in() -> _Json:
    """What the form shows where the user has typed nothing, if the request got that far."""
    if "form" not in g:
        return {}
    return {
        "fields": sliders.fields_of(g.form.scenario) | groups.fields_of(g.form.scenario),
        "about": g.form.about,
        "is_shipped": g.form.scenario.name != form.YOURS,
        "extends": g.form.extends,
    }


def _refusal(status: int, *mistakes: Mistake) -> _Refusal:
    errors = [each._replace(message=printable(each.message))._asdict() for each in mistakes]
    return _filled_in() | {"errors": errors}, status


def _bad_input(error: sim.InputError) -> _Refusal:
    problem = FORM.say(error.problem)
    message = f"{in_words(error.key)}: {problem}" if error.key else problem
    return _refusal(400, Mistake(None, message[0].upper() + message[1:]))


def _too_large(_error: RequestEntityTooLarge) -> _Refusal:
    return _refusal(413, Mistake(form.YAML, f"This is over {MAX_BYTES:,} bytes. Shorten it."))


def _bad_request(error: HTTPException) -> _Refusal:
    return _refusal(error.code or 500, Mistake(None, error.description or error.name))


def _too_deep(_error: RecursionError) -> _Refusal:
    return _refusal(400, Mistake(None, "Too deep."))


def _secure(response: Response) -> Response:
    response.headers.update(_SECURITY_HEADERS)
    return response

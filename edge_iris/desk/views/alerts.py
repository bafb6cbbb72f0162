"""Where the site's alerts go."""

from flask import Blueprint, render_template
from werkzeug import Response

from edge_iris.desk.http import back, field, site
from edge_iris.errors import EdgeIrisError
from edge_iris.site.team import alert_services as alerts

pages = Blueprint("alerts", __name__, url_prefix="/site/alerts")


@pages.get("")
def index() -> str:
    services, outbox = alerts.alert_services(site()), alerts.load_memory(site()).outbox
    return render_template("alerts.html", services=services, outbox=outbox)


@pages.post("")
def add() -> Response:
    service = alerts.add_service(site(), field("url"), names=bool(field("names")))
    return back(f"Alerts go to {service.label}. Send it a test.")


@pages.post("/test")
def send_test() -> Response:
    service = alerts.service_named(site(), field("number"))
    if failure := alerts.send_test(site(), service):
        raise EdgeIrisError(f"{service.label} did not take it. {failure}")
    return back(f"{service.label} took the test message.")


@pages.post("/remove")
def remove() -> Response:
    return back(f"Alerts no longer go to {alerts.remove_service(site(), field('number')).label}.")

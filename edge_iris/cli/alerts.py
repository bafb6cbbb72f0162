"""Commands on where a site's alerts go."""

from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.operators import PANEL
from edge_iris.cli.terminal import ask_passphrase, next_step, print_json, say, table
from edge_iris.errors import EdgeIrisError
from edge_iris.site.team import alert_services as alerts
from edge_iris.text.lists import counted

URL_VARIABLE = "EDGE_IRIS_ALERT_URL"

app = typer.Typer()
alert_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    alert_app,
    name="alert",
    help="Send alarms, faults and silent doors to email, ntfy, chat or a webhook.",
    rich_help_panel=PANEL,
)

_WHICH_HELP = "The number that `alert list` shows, or the URL."


@alert_app.command()
def add(
    path: SitePath,
    url: Annotated[
        str | None,
        Argument(help="An Apprise URL. Left out, it is asked for, and stays out of shell history."),
    ] = None,
    names: Annotated[bool, Option("--names", help="Let these alerts name people.")] = False,
) -> None:
    """Send alerts to an Apprise URL, while `serve` runs or the desk is unlocked."""
    with open_site(path) as site:
        url = url or ask_passphrase("Apprise URL: ", URL_VARIABLE, "URL")
        service = alerts.add_service(site, url, names=names)
    say(f"Alerts go to {service.label}, {'with' if names else 'without'} people's names.", "green")
    say("They are sent only while `edge-iris serve` runs or the desk is unlocked.")
    next_step("alert", "test", path)


@alert_app.command("list")
def list_services(path: SitePath, as_json: AsJson = False) -> None:
    """List where alerts go. The URLs are secret, and are not shown."""
    with open_site(path) as site:
        outbox = alerts.load_memory(site).outbox
        found = [(each, len(outbox.get(each.id, ()))) for each in alerts.alert_services(site)]
    if as_json:
        for each, unsent in found:
            print_json(
                {"number": each.id, "service": each.label, "names": each.names, "unsent": unsent}
            )
    elif found:
        rows = ((each.id, each.label, "yes" if each.names else "no", n) for each, n in found)
        table(("Number", "Service", "Names", "Unsent"), rows)
    else:
        say("Alerts go nowhere.")
        next_step("alert", "add", path, "URL")


@alert_app.command("test")
def try_services(
    path: SitePath, which: Annotated[str | None, Argument(help=_WHICH_HELP)] = None
) -> None:
    """Send a test message to one service, or to each."""
    with open_site(path) as site:
        services = [alerts.service_named(site, which)] if which else alerts.alert_services(site)
    if not services:
        raise EdgeIrisError("Alerts go nowhere yet. Add a URL with `edge-iris alert add`.")
    failed = 0
    for service in services:
        if failure := alerts.send_test(site, service):
            failed += 1
            say(f"{service.id}. {service.label} did not take it. {failure}", "red")
        else:
            say(f"{service.id}. {service.label} took the test message.", "green")
    if failed:
        raise EdgeIrisError(f"The test failed for {counted(failed, 'service')}.")


@alert_app.command()
def remove(path: SitePath, which: Annotated[str, Argument(help=_WHICH_HELP)]) -> None:
    """Stop sending alerts to a service, and forget its URL."""
    with open_site(path) as site:
        service = alerts.remove_service(site, which)
    say(f"Alerts no longer go to {service.label}.", "green")

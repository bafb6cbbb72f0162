"""A served site on the link: a real door and broker, and alerts to web and mail servers."""

import pytest

from edge_iris.desk.app import create_app
from edge_iris.desk.session import Desk
from edge_iris.door.hardware.pins import Input
from edge_iris.door.scanner.visit import NOT_LIVE
from edge_iris.protocol.messages import Log, LogEntry
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import history
from edge_iris.site.link.health import ConcernKind
from edge_iris.site.logs.intake import add_log
from edge_iris.site.site import Site
from edge_iris.site.team import alert_rules
from edge_iris.site.team.alert_services import add_service, load_memory
from edge_iris.site.team.operators import Role, add_operator
from edge_iris.site.upkeep.passphrase import change_passphrase
from tests.desk.team import PASSWORD, signed_in
from tests.door.running import wait_until
from tests.link.inboxes import Mailbox, Webhook
from tests.link.rig import LinkInThread
from tests.site.samples import PASSPHRASE, site_bytes

FORCED = 'alarm (forced open) at "front"'
FAKE = 'possible fake at "front"'


@pytest.fixture
def serve(site, started):
    """Opens the site as `serve` does, with nobody signed in."""

    class Server:
        def __init__(self):
            self._desk = Desk(site.path, 600, team=True)
            self._desk.open(Site.open(site.path, PASSPHRASE))

        def sign_in(self, name):
            return signed_in(create_app(self._desk), name)

        def close(self):
            self._desk.lock()

    return lambda: started(Server())


@pytest.fixture
def hook(site, started):
    hook = started(Webhook())
    add_service(site, hook.url)
    return hook


def show_fake(site, number=1):
    entry = LogEntry(number, 1.8e9 + number, "denied", "ada", NOT_LIVE)
    add_log(site, site.door("front"), Log((entry,), "a"))


def test_an_alarm_and_a_silent_door_reach_a_webhook_and_a_mailbox(
    site, broker, daemon, front, started, serve, hook, monkeypatch
):
    monkeypatch.setitem(alert_rules._PATIENCE_SECONDS, ConcernKind.SILENT, 0)
    monkeypatch.setitem(alert_rules._PATIENCE_SECONDS, ConcernKind.FAULT, 3600)
    mailbox, stuck = started(Mailbox()), started(Webhook())
    stuck.awake.clear()
    add_service(site, stuck.url)
    add_service(site, mailbox.url)
    serve(), serve()  # Two programs have the site open, and only one of them sends.
    link = started(LinkInThread(front)).wait_for_broker()

    daemon.pins.inputs[Input.DOOR_CONTACT] = True
    wait_until(lambda: hook.titles and mailbox.taken)
    assert (hook.titles, stuck.titles) == ([FORCED], [])
    assert mailbox.taken[0]["Subject"] == f"Edge Iris: {FORCED}"

    link.close()
    wait_until(lambda: len(hook.titles) > 1)
    started(LinkInThread(front))
    wait_until(lambda: len(hook.titles) > 2)
    assert hook.titles == [FORCED, 'no answer at "front"', 'cleared: no answer at "front"']


def test_a_remote_unlock_names_its_operator_at_the_door_and_in_the_history(
    site, broker, daemon, front, started, serve
):
    add_operator(site, "Rae", Role.RECEPTION, PASSWORD)
    started(LinkInThread(front))
    clerk = serve().sign_in("Rae")
    wait_until(lambda: "Online Locked" in clerk.open("/doors/front"))
    clerk.send("/doors/front/unlock")
    daemon.events.next("unlocked", "Rae")
    (line,), _ = history(site, operator="Rae", door="front", traffic=False)
    assert line.text.endswith('asked "front" to unlock')


def test_an_alert_is_retried_across_a_restart_and_then_never_again(site, serve, hook):
    pair(site, "front")
    hook.status, server = 503, serve()
    show_fake(site)
    wait_until(lambda: hook.asked >= 2)
    server.close()
    hook.status, server = 200, serve()
    wait_until(lambda: hook.taken and not load_memory(site).outbox[1])
    server.close()
    assert (hook.titles, "ada" in repr(hook.taken)) == ([FAKE], False)

    # An alarm that came while nothing was running shows that the next start has caught up.
    add_log(site, site.door("front"), Log((LogEntry(2, 1.8e9, "alarm", None, "forced open"),), "a"))
    serve()
    wait_until(lambda: len(hook.titles) > 1)
    assert hook.titles[:2] == [FAKE, FORCED]


def test_a_new_passphrase_from_a_command_gets_a_last_alert(site, serve, hook):
    pair(site, "front")
    serve().close()  # An ordinary stop sends none.
    serve()
    show_fake(site)
    wait_until(lambda: hook.titles)
    change_passphrase(site, PASSPHRASE, "another long passphrase")
    wait_until(lambda: len(hook.titles) > 1)
    assert hook.titles == [FAKE, "alerts have stopped"]


def test_the_commands_keep_the_url_secret_and_say_whether_it_works(site, started, run):
    hook = started(Webhook())
    assert "secret" not in run("alert add site nonsense://secret", fails=True).err
    said = [run(f"alert add site {hook.url}"), run("alert list site"), run("alert test site")]
    assert hook.titles == ["test"]
    hook.status = 500
    said.append(run("alert test site 1", fails=True))
    assert "did not take it" in said[-1].out
    run(f"alert add site {hook.url} --names")
    assert run("alert list site --json").json == [
        {"number": 1, "service": "JSON at 127.0.0.1", "names": True, "unsent": 0}
    ]
    assert "secret-token" not in repr((said, history(site)))
    assert b"secret-token" not in site_bytes(site)
    run(f"alert remove site {hook.url}")
    assert run("alert list site --json").json == []

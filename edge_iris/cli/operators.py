"""Commands on those who may sign in to a served site."""

from typing import Annotated

import typer
from typer import Argument, Option

from edge_iris.cli.arguments import AsJson, SitePath, open_site
from edge_iris.cli.terminal import ask_passphrase, next_step, print_json, say, table
from edge_iris.errors import EdgeIrisError
from edge_iris.site.team import operators
from edge_iris.site.team.operators import Role

PASSWORD_VARIABLE = "EDGE_IRIS_OPERATOR_PASSWORD"
PANEL = "A team"

app = typer.Typer()
operator_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    operator_app,
    name="operator",
    help="Those who sign in to `serve`, each with a password and a role.",
    rich_help_panel=PANEL,
)

OperatorName = Annotated[str, Argument(metavar="NAME", help="The name that they sign in with.")]
RoleOption = Annotated[Role, Option(case_sensitive=False, help="What they may do.")]


@operator_app.command()
def add(path: SitePath, name: OperatorName, role: RoleOption) -> None:
    """Add an operator. The password comes from a prompt, or EDGE_IRIS_OPERATOR_PASSWORD."""
    with open_site(path) as site:
        operators.require_free_name(site, name)  # Before anyone types a password for nothing.
        added = operators.add_operator(site, name, role, _ask_password())
    say(f"{added.name} can sign in as {added.role}.", "green")
    next_step("serve", path, "--listen", "0.0.0.0:8443", why="unless it is running")


@operator_app.command("list")
def list_operators(path: SitePath, as_json: AsJson = False) -> None:
    """List the operators and their roles."""
    with open_site(path) as site:
        found = operators.operators(site)
    if as_json:
        for each in found:
            print_json({"name": each.name, "role": each.role, "added_on": each.added_on})
    elif found:
        table(("Name", "Role", "Added"), ((each.name, each.role, each.added_on) for each in found))
    else:
        say("The site has no operators.")
        next_step("operator", "add", path, "NAME", "--role", "admin")


@operator_app.command()
def password(path: SitePath, name: OperatorName) -> None:
    """Give an operator a new password, and sign them out."""
    with open_site(path) as site:
        operators.operator_named(site, name)
        changed = operators.set_password(site, name, _ask_password())
    say(f"{changed.name} has a new password, and is signed out.", "green")


@operator_app.command("role")
def change_role(path: SitePath, name: OperatorName, role: RoleOption) -> None:
    """Give an operator another role, and sign them out."""
    with open_site(path) as site:
        changed = operators.set_role(site, name, role)
    say(f"{changed.name} now signs in as {changed.role}.", "green")


@operator_app.command()
def remove(path: SitePath, name: OperatorName) -> None:
    """Remove an operator, and sign them out."""
    with open_site(path) as site:
        removed = operators.remove_operator(site, name)
    say(f"{removed.name} is removed and signed out.", "green")


def _ask_password() -> str:
    first = ask_passphrase("The operator's password: ", PASSWORD_VARIABLE, "password")
    if ask_passphrase("The same again: ", PASSWORD_VARIABLE, "password") != first:
        raise EdgeIrisError("The two passwords differ. Nothing was changed.")
    return first

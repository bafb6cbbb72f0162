"""Bringing a site up to date, one format at a time, in place and in one transaction."""

from edge_iris.site.store.database import Database
from edge_iris.site.store.migrations import from_format_1, from_format_2
from edge_iris.site.store.migrations.old_site import OldSite
from edge_iris.site.store.schema import SITE_VERSION
from edge_iris.site.store.vault import Vault

STEPS_FROM = {1: from_format_1.STEPS, 2: from_format_2.STEPS}


def migrate(database: Database, vault: Vault) -> None:
    """A kill at any point leaves the old site, which SQLite's journal puts back."""
    if database.version == SITE_VERSION:
        return
    old = OldSite(database, vault)
    with database.writing():
        # The version is read again, since another program may have migrated the site meanwhile.
        for version in range(database.version, SITE_VERSION):
            for step in STEPS_FROM[version]:
                if isinstance(step, str):
                    database.run(step)
                else:
                    step(old)
        database.run(f"PRAGMA user_version = {SITE_VERSION}")


def create_tables_of(database: Database, version: int) -> None:
    """Create the empty tables of any format, to take the rows of a backup that was made in it."""
    database.create_tables(from_format_1.SCHEMA, version)
    for earlier in range(1, version):
        for step in STEPS_FROM[earlier]:
            if isinstance(step, str):
                database.run(step)

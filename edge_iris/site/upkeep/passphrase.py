"""Changing the passphrase, and with it every key that the old one could open."""

from msgspec.structs import replace

from edge_iris.protocol.keys import SiteKeys
from edge_iris.site.doors.broker import replace_home_user
from edge_iris.site.site import Progress, Site
from edge_iris.text.lists import listed


def change_passphrase(
    site: Site, old: str, new: str, progress: Progress | None = None
) -> list[str]:
    """Returns the doors that trust the old key until their next bundle hands them over.

    The former keys stay with the site, to sign that handover and to open sticks not yet read.
    """
    with site.new_master_key(old, new, progress):
        settings = site.settings
        doors = {k: replace(door, trusts_former_key=True) for k, door in settings.doors.items()}
        former = (*settings.former_keys, settings.keys)
        site.save_settings(
            replace(
                settings,
                keys=SiteKeys.generate(),
                former_keys=former,
                doors=doors,
                backup_outdated=True,
            )
        )
        replace_home_user(site)
        site.note("changed the passphrase and the site's keys")
    return [door.name for door in site.doors()]


BACKUPS_OUTDATED = (
    "Older backups open with the old passphrase, and hold the old keys: make a new backup, and "
    "destroy those."
)


def handover_warning(doors: list[str]) -> str:
    """`doors` are those that have not confirmed the new keys."""
    waiting = (
        "Until each has a new bundle, these doors still trust the old key, with which an older "
        f"backup can sign: {listed(doors)}. "
    )
    return (
        f"{waiting if doors else ''}If an older backup and its passphrase may be in the wrong "
        "hands, replace each door's key too: until then it can read their bundles and forge their "
        "receipts, logs and captures, so that a door wrongly shows as up to date."
    )


def mark_handed_over(restored: Site, in_use: Site) -> str:
    """Notes that each door needs a key file, if the passphrase changed after the backup.

    Returns the warning, or nothing. The doors trust only the later keys, which the backup lacks.
    """
    if restored.settings.keys not in in_use.settings.former_keys or not restored.doors():
        return ""
    with restored.transaction():
        for door in restored.doors():
            restored.save_door(replace(door, awaits_key=True))
    return (
        "The passphrase was changed after this backup, so each door needs a new key file before "
        "it takes a bundle from the restored site."
    )

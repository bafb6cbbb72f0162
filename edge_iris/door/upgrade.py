"""What the installer asks of a new version, before and after it becomes the door's.

check CONFIG [BUNDLE NAME]   could this version run the door? Changes nothing.
finish CONFIG BUNDLE         install the bundle that came with the upgrade.
"""

import sys
from pathlib import Path

from edge_iris.bundle.refusals import BundleError, Fault
from edge_iris.command_advice import explained
from edge_iris.door.config import Config
from edge_iris.door.config_file import load_config
from edge_iris.door.exchange.installed import install_bundle, open_installed, read_key
from edge_iris.errors import EdgeIrisError

_OTHER_VERSION = (Fault.OTHER_PIPELINE, Fault.NEWER_FORMAT)


def check(config: Config, bundle: Path | None = None) -> None:
    # A controller whose scanner cannot even load would still report itself ready.
    import edge_iris.door.scanner.serve  # noqa: F401

    read_key(config)
    if bundle:
        install_bundle(bundle, config, dry_run=True)
    elif config.bundle_file.exists():
        try:
            open_installed(config)
        except BundleError as error:
            # One that is damaged admits nobody under either version, so nothing is lost.
            if error.fault in _OTHER_VERSION:
                raise EdgeIrisError(
                    "This version cannot use the door's bundle. Install the same version on the "
                    "PC, export a bundle, and give it to the installer: sudo ./install.sh BUNDLE"
                ) from error


def finish(config: Config, bundle: Path) -> None:
    try:
        install_bundle(bundle, config)
    except BundleError as error:
        # A stick or a new key may have overtaken an upgrade that a power cut interrupted.
        if error.fault not in (Fault.OLDER, Fault.OTHER_KEY, Fault.FORMER_SITE_KEY):
            raise


def main(action: str, config_file: str, bundle: str = "", name: str = "") -> None:
    try:
        config = load_config(Path(config_file))
        if action == "finish":
            finish(config, Path(bundle))
        else:
            check(config, Path(bundle) if bundle else None)
    except (EdgeIrisError, OSError) as error:
        # The installer checks its own copy, whose name would mean nothing to the reader.
        text = explained(error) if isinstance(error, EdgeIrisError) else str(error)
        sys.exit(text.replace(Path(bundle).name, name) if name else text)


if __name__ == "__main__":
    main(*sys.argv[1:])

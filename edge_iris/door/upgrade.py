"""What the installer asks of a new version, before and after it becomes the door's.

check CONFIG [SETTINGS [BUNDLE NAME]]   could this version run the door? Changes nothing.
amend CONFIG SETTINGS                   print the config with those settings.
pins CONFIG                             print the firmware lines of the door's outputs.
finish CONFIG BUNDLE                    install the bundle that came with the upgrade.

SETTINGS is JSON, such as {"lights.white_pin": 18}; null takes a key out.
"""

import json
import sys
from pathlib import Path

import tomlkit

from edge_iris.door.config import Config, NoWhiteLight
from edge_iris.door.config_file import load_config, parse_config
from edge_iris.door.exchange.installed import install_bundle, open_installed, read_key
from edge_iris.door.hardware.wiring import WHITE_LIGHT_PIN, firmware_lines
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.refusals import BundleError, Fault
from edge_iris.text.command_advice import explained

_OTHER_VERSION = (Fault.OTHER_PIPELINE, Fault.NEWER_FORMAT)
_NO_WHITE_LIGHT = f"""\
This version tests the pupil's reflex to a white LED, and the door has none. Do one of these:
- Fit the LED (docs/install.md) and name its GPIO: sudo ./install.sh --white-pin {WHITE_LIGHT_PIN}
- Choose glints alone, which a printed contact lens passes: sudo ./install.sh --glints-only
The installer then sets [lights] white_pin or [liveness] reflex = false in the config."""

Amendments = dict[str, int | bool | None]


def check(config_file: Path, settings: Amendments, bundle: Path | None = None) -> None:
    """Names every step that the upgrade lacks, so that one more run will do."""
    # A controller whose scanner cannot even load would still report itself ready.
    import edge_iris.door.scanner.serve  # noqa: F401

    lacking = []
    try:
        config = _config_with(config_file, settings)
    except NoWhiteLight:
        lacking.append(_NO_WHITE_LIGHT)
        config = _config_with(config_file, settings | {"liveness.reflex": False})
    try:
        _check_bundle(config, bundle)
    except EdgeIrisError as error:
        lacking.append(explained(error))
    if lacking:
        raise EdgeIrisError("\n".join(lacking))


def amended(config_file: Path, settings: Amendments) -> str:
    """The config's text, with its comments and other lines as they are."""
    document = tomlkit.parse(config_file.read_text(encoding="utf-8-sig"))
    for dotted, value in settings.items():
        section, key = dotted.split(".")
        if value is None:
            document.get(section, {}).pop(key, None)
        else:
            document.setdefault(section, tomlkit.table())[key] = value
    return document.as_string()


def finish(config: Config, bundle: Path) -> None:
    try:
        install_bundle(bundle, config)
    except BundleError as error:
        # A stick or a new key may have overtaken an upgrade that a power cut interrupted.
        if error.fault not in (Fault.OLDER, Fault.OTHER_KEY, Fault.FORMER_SITE_KEY):
            raise


def _config_with(config_file: Path, settings: Amendments) -> Config:
    try:
        # This comes first because it explains a broken file best.
        config = load_config(config_file)
    except NoWhiteLight:
        return parse_config(amended(config_file, settings), config_file)
    return parse_config(amended(config_file, settings), config_file) if settings else config


def _check_bundle(config: Config, bundle: Path | None) -> None:
    read_key(config)
    if bundle:
        install_bundle(bundle, config, dry_run=True)
    elif config.bundle_file.exists():
        try:
            open_installed(config)
        except BundleError as error:
            # A damaged bundle admits nobody under either version, so it is no obstacle.
            if error.fault in _OTHER_VERSION:
                raise EdgeIrisError(
                    "This version cannot use the door's bundle. Install the same version on the "
                    "PC, export a bundle, and give it to the installer: sudo ./install.sh BUNDLE"
                ) from error


def main(action: str, config: str, *arguments: str) -> None:
    config_file = Path(config)
    try:
        match action, *arguments:
            case "check", settings, copy, _:
                check(config_file, json.loads(settings), Path(copy))
            case "check", *optional:
                check(config_file, json.loads(*optional or ["{}"]))
            case "amend", settings:
                sys.stdout.buffer.write(amended(config_file, json.loads(settings)).encode())
            case ("pins",):
                sys.stdout.buffer.write(firmware_lines(load_config(config_file)).encode())
            case "finish", bundle:
                finish(load_config(config_file), Path(bundle))
            case _:
                sys.exit(__doc__)
    except (EdgeIrisError, OSError) as error:
        message = explained(error) if isinstance(error, EdgeIrisError) else str(error)
        if len(arguments) == 3:  # The installer's copy has a name that would mean nothing.
            message = message.replace(Path(arguments[1]).name, arguments[2])
        sys.exit(message)


if __name__ == "__main__":
    main(*sys.argv[1:])

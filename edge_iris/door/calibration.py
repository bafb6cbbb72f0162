"""The focus that `check` measured for this door's lens. It is stored in the state folder."""

from pathlib import Path

import msgspec

from edge_iris.door.config import CameraConfig, Config
from edge_iris.door.stored import DamagedFile, StoredFileError, load_stored
from edge_iris.protocol.atomic import write_atomically


class Focus(msgspec.Struct, frozen=True):
    lens_position: float  # In the lens's own dioptres, which may be far from true ones.
    iris_pixels: int  # Across an iris that is sharp there.

    @classmethod
    def nominal(cls, camera: CameraConfig) -> "Focus":
        return cls(100 / camera.focus_cm, camera.iris_pixels)


class _Calibration(msgspec.Struct, frozen=True):
    measured: Focus
    configured: Focus


def stored_focus(config: Config) -> Focus | None:
    """The measured focus, adjusted for any later edit of the config's focus settings.

    A damaged file gives None, so that the camera starts and `check` can measure again. Meanwhile
    the daemon reports `focus_fault`. A file that cannot be read raises, and is tried again.
    """
    now = Focus.nominal(config.camera)
    try:
        stored = _load(config)
    except DamagedFile:
        return None
    if stored is None:
        return None
    then, measured = stored.configured, stored.measured
    scaled = round(measured.iris_pixels * now.lens_position / then.lens_position)
    return Focus(
        measured.lens_position + now.lens_position - then.lens_position,
        scaled if now.iris_pixels == then.iris_pixels else now.iris_pixels,
    )


def focus_fault(config: Config) -> str | None:
    try:
        _load(config)
    except StoredFileError as error:
        return str(error)
    return None


def store_focus(config: Config, measured: Focus) -> None:
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    calibration = _Calibration(measured, Focus.nominal(config.camera))
    write_atomically(_file(config), msgspec.json.encode(calibration))


def _load(config: Config) -> _Calibration | None:
    remedy = "The lens is set by the config alone until you run: edge-iris-door check"
    return load_stored(_file(config), _Calibration, remedy)


def _file(config: Config) -> Path:
    return config.door.state_dir / "focus.json"

"""What `check` measured of this door's lens. It lies with the door's state, not in its config."""

from pathlib import Path

import msgspec

from edge_iris.door.config import CameraConfig, Config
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
    """Carried along by what has been changed in the config since it was measured."""
    now = Focus.nominal(config.camera)
    try:
        stored = msgspec.json.decode(_file(config).read_bytes(), type=_Calibration)
    except (OSError, ValueError):
        return None
    then, measured = stored.configured, stored.measured
    scaled = round(measured.iris_pixels * now.lens_position / then.lens_position)
    return Focus(
        measured.lens_position + now.lens_position - then.lens_position,
        scaled if now.iris_pixels == then.iris_pixels else now.iris_pixels,
    )


def store_focus(config: Config, measured: Focus) -> None:
    config.door.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    calibration = _Calibration(measured, Focus.nominal(config.camera))
    write_atomically(_file(config), msgspec.json.encode(calibration))


def _file(config: Config) -> Path:
    return config.door.state_dir / "focus.json"

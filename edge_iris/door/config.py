"""The door's settings: one class for each section of its TOML file, with every default."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import WeeklySpan

CONFIG_VERSION = 1
MAX_PANEL_ADDRESS = 126
DEFAULT_CONFIG = Path("/etc/edge-iris/door.toml")
INSTALLED_STATE_DIR = Path("/var/lib/edge-iris")

# GPIO numbers as Broadcom counts them, not positions on the header.
Pin = Annotated[int, Meta(ge=0, le=27)]
Baud = Literal[9600, 19200, 38400, 57600, 115200, 230400]


class ConfigError(EdgeIrisError):
    """A config file that cannot be used."""


class NoWhiteLight(ConfigError):
    """A config that asks for the pupil's reflex, and names no light to provoke it."""


class Choice(StrEnum):
    """A setting with a few possible words, typed in any letter case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((member for member in cls if member == str(value).lower()), None)


class Level(Choice):
    HIGH = "high"
    LOW = "low"


class Source(Choice):
    PICAMERA2 = "picamera2"
    FILES = "files"


@dataclass(frozen=True, slots=True)
class CameraAbilities:
    watch: bool  # It sees people as they come, so it can guide, capture and be checked.
    switch_lights: bool
    open_real_lock: bool


_ABILITIES = {
    Source.PICAMERA2: CameraAbilities(watch=True, switch_lights=True, open_real_lock=True),
    Source.FILES: CameraAbilities(watch=False, switch_lights=False, open_real_lock=False),
}


class Driver(Choice):
    GPIO = "gpio"
    SIMULATED = "simulated"
    PANEL = "panel"


class ConfigSection(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the file. An unknown key is an error, so that a typing slip is never ignored."""


class DoorConfig(ConfigSection, frozen=True):
    name: str | None = None  # When given, the key file must be this door's.
    key_file: Path = Path("door.key")
    state_dir: Path = Path("state")
    run_dir: Path | None = None


class CameraConfig(ConfigSection, frozen=True):
    source: Source = Source.PICAMERA2
    folder: Path = Path("visitors")
    keep_running: bool = False  # The files camera waits for more files, and does not exit.
    visit_seconds: Annotated[float, Meta(ge=1, le=30)] = 5.0
    # The middle of the sensor, in its own pixels as iris_pixels is. None is the whole field.
    width: Annotated[int, Meta(ge=320, le=4608, multiple_of=2)] | None = None
    height: Annotated[int, Meta(ge=240, le=3072, multiple_of=2)] | None = None
    upside_down: bool = False
    focus_cm: Annotated[float, Meta(ge=5, le=100)] = 15.0
    iris_pixels: Annotated[int, Meta(ge=80, le=1000)] = 275  # Across an iris that is in focus.
    exposure_ms: Annotated[float, Meta(ge=0.1, le=30)] = 8.0
    gain: Annotated[float, Meta(ge=1, le=16)] = 2.0

    @property
    def can(self) -> CameraAbilities:
        return _ABILITIES[self.source]


class LightsConfig(ConfigSection, frozen=True):
    left_pin: Pin | None = None
    right_pin: Pin | None = None
    on_level: Level = Level.HIGH
    white_pin: Pin | None = None


class LivenessConfig(ConfigSection, frozen=True):
    enabled: bool = True
    reflex: bool = True
    shading: bool = True


class LockConfig(ConfigSection, frozen=True):
    driver: Driver
    pin: Pin | None = None
    unlock_level: Level | None = None
    open_seconds: Annotated[float, Meta(gt=0, le=300)] = 5.0
    bolt: bool = False  # It can lock only a door that is shut.


class PanelConfig(ConfigSection, frozen=True):
    port: Path | None = None
    address: Annotated[int, Meta(ge=0, le=MAX_PANEL_ADDRESS)] = 0
    baud: Baud = 9600
    key_file: Path = Path("panel.key")
    secure: bool = True


class GpioConfig(ConfigSection, frozen=True):
    chip: str | None = None  # A label. Left out, the Raspberry Pi's header is found.


class InputsConfig(ConfigSection, frozen=True):
    """Switches between a pin and ground. Each level is the one at which its event is true."""

    exit_button_pin: Pin | None = None
    exit_button_pressed_level: Level = Level.LOW
    keypad_pin: Pin | None = None
    keypad_granted_level: Level = Level.LOW
    # These two are closed at rest, so that a cut wire raises the alarm.
    door_contact_pin: Pin | None = None
    door_contact_open_level: Level = Level.HIGH
    tamper_pin: Pin | None = None
    tamper_open_level: Level = Level.HIGH
    fire_pin: Pin | None = None
    fire_active_level: Level | None = None  # No default: it decides what a cut wire does.


class OpenHoursConfig(ConfigSection, frozen=True):
    weekly: str | None = None
    first_person: bool = True

    @property
    def spans(self) -> tuple[WeeklySpan, ...]:
        return _weekly_spans(self.weekly or "")


_weekly_spans = cache(parse_hours)


class SecondFactorConfig(ConfigSection, frozen=True):
    enabled: bool = False
    seconds: Annotated[float, Meta(ge=1, le=60)] = 10.0


class AlarmConfig(ConfigSection, frozen=True):
    pin: Pin | None = None
    on_level: Level = Level.HIGH
    held_open_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 30.0
    forced: bool = True
    min_seconds: Annotated[float, Meta(ge=0, le=3600)] = 10.0


class SignalConfig(ConfigSection, frozen=True):
    light_pin: Pin | None = None
    light_on_level: Level = Level.HIGH
    buzzer_pin: Pin | None = None
    buzzer_on_level: Level = Level.HIGH


class AttemptsConfig(ConfigSection, frozen=True):
    free: Annotated[int, Meta(ge=1, le=100)] = 5
    first_wait_seconds: Annotated[float, Meta(gt=0, le=3600)] = 4.0
    longest_wait_seconds: Annotated[float, Meta(gt=0, le=3600)] = 4.0  # The next owner waits too.
    forget_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 300.0


class ScannerConfig(ConfigSection, frozen=True):
    silent_seconds: Annotated[float, Meta(ge=0.5, le=600)] = 10.0
    start_seconds: Annotated[float, Meta(ge=0.5, le=600)] = 45.0


class LogConfig(ConfigSection, frozen=True):
    max_events: Annotated[int, Meta(ge=100, le=1_000_000)] = 100_000


class CourierConfig(ConfigSection, frozen=True):
    enabled: bool = True


class Config(ConfigSection, frozen=True):
    lock: LockConfig
    version: Annotated[int, Meta(ge=1)] = CONFIG_VERSION
    door: DoorConfig = DoorConfig()
    camera: CameraConfig = CameraConfig()
    lights: LightsConfig = LightsConfig()
    liveness: LivenessConfig = LivenessConfig()
    panel: PanelConfig = PanelConfig()
    gpio: GpioConfig = GpioConfig()
    inputs: InputsConfig = InputsConfig()
    open_hours: OpenHoursConfig = OpenHoursConfig()
    second_factor: SecondFactorConfig = SecondFactorConfig()
    alarm: AlarmConfig = AlarmConfig()
    signal: SignalConfig = SignalConfig()
    attempts: AttemptsConfig = AttemptsConfig()
    scanner: ScannerConfig = ScannerConfig()
    log: LogConfig = LogConfig()
    courier: CourierConfig = CourierConfig()

    @property
    def is_reader(self) -> bool:
        """Whether a panel decides, and drives the lock."""
        return self.lock.driver is Driver.PANEL

    @property
    def bundle_file(self) -> Path:
        return self.door.state_dir / "current.bundle"

    @property
    def log_file(self) -> Path:
        return self.door.state_dir / "audit.sqlite"

    @property
    def captures_dir(self) -> Path:
        return self.door.state_dir / "captures"

    @property
    def run_dir(self) -> Path:
        return self.door.run_dir or self.door.state_dir / "run"

"""A Raspberry Pi camera, set up for a near eye under infrared."""

import mmap
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_iris.door.config import CameraConfig
from edge_iris.door.hardware.camera import FRAMES_PER_SECOND, MOST_GAIN, CameraError, Frame
from edge_iris.vision.channel import to_grey
from edge_iris.vision.tracking.picture import WholePicture
from edge_iris.vision.tracking.tones import GAMMA, TOE

SENSORS = Path("/sys/class/video4linux")
FRAME_TIMEOUT_SECONDS = 3.0
_SWITCHING_SHARE = 0.22  # Of each frame is kept free of exposure, for the lights to change in.
_TURN_SECONDS = 0.001  # The longest that other Python code may keep the camera's thread waiting.
# A large sensor is binned two by two if its irises stay at least 110 pixels across. The usual 275
# measures as little as 220 on an installer who has a small iris and stands a little far off.
_LEAST_BINNED_WIDTH, LEAST_BINNED_IRIS = 3000, 220
_MOST_WIDTH, _MOST_HEIGHT = 2304, 1536  # Of a frame, unless the config asks for more.
_MOST_SPARE_FRAMES = 3
_MANUAL_FOCUS = 0  # libcamera's AfModeEnum.Manual.
_NO_DENOISING = 0  # libcamera's NoiseReductionModeEnum.Off.
_WHITE = 65535  # In a tuning file.
_CABLE = "Power off, reseat the ribbon cable at both ends, then try: rpicam-hello --list-cameras"


class PiCamera:
    """Configured once. After a fault, start a new process: reopening a camera leaks memory."""

    def __init__(self, config: CameraConfig) -> None:
        try:
            from libcamera import Transform
            from picamera2 import MappedArray, Picamera2
        except (ImportError, ValueError) as error:  # ValueError: a numpy that is not the system's.
            raise CameraError(
                f"Cannot load picamera2 ({error}). Install it with: sudo apt install "
                "python3-picamera2, and use a venv made with --system-site-packages that keeps "
                "the system's numpy."
            ) from None
        self._mapped = MappedArray
        self._exposure = config.exposure_ms / 1000
        self._spare: deque[mmap.mmap] = deque(maxlen=_MOST_SPARE_FRAMES)
        self._brightness: deque[float] = deque(maxlen=6)
        self._delivered, self._closing = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._failure: Exception | None = None
        try:
            tuning = _plain_tuning(Picamera2)
            self.has_plain_tones = tuning is not None
            self._camera = Picamera2(tuning=tuning)
            self.can_focus = "LensPosition" in self._camera.camera_controls
            self._configure(config, Transform(hflip=config.upside_down, vflip=config.upside_down))
            self._camera.start()
        except (IndexError, RuntimeError, OSError) as error:
            if not Picamera2.global_camera_info():  # Asked sooner, it would fix the tuning.
                raise CameraError(f"No camera was found. {_CABLE}") from None
            raise CameraError(
                f"Cannot start the camera: {error.__cause__ or error}. Stop any other program "
                "that uses it, and check that this user is in the group video."
            ) from None

    def now(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    def start(self, deliver: Callable[[Frame], None]) -> None:
        def keep_delivering() -> None:
            try:
                while not self._closing.is_set():
                    deliver(self.read())
                    self._delivered.set()
            except Exception as error:
                self._failure = error
                self._delivered.set()

        sys.setswitchinterval(_TURN_SECONDS)
        self._thread = threading.Thread(target=keep_delivering, name="camera", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        if self._failure is None:
            self._delivered.wait()
            self._delivered.clear()
        if self._failure:
            raise self._failure

    def read(self) -> Frame:
        """Returns the newest frame, at a moment between two exposures."""
        # Some infrared cameras deliver every other frame dark. Only earlier frames decide to skip
        # one: if its own darkness did, a fake could hide its wrong guesses behind a shade.
        if self._dark_frame_is_due():
            self._capture()
        frame = self._capture()
        between_exposures = (frame.began + frame.ended + self._period) / 2
        wait = (between_exposures - self.now()) % self._period
        # Just past the ideal moment is still between exposures, and saves waiting a whole frame.
        if wait < self._period * (1 - _SWITCHING_SHARE / 4):
            time.sleep(wait)
        return frame

    def set_gain(self, gain: float) -> None:
        # No sensor has a gain under 1, so less light than that comes from a shorter exposure.
        self._set(
            AnalogueGain=float(np.clip(gain, 1, MOST_GAIN)),
            ExposureTime=round(self._exposure * 1e6 * float(np.clip(gain, 0.05, 1))),
        )

    def set_lens(self, dioptres: float) -> None:
        self._set(LensPosition=dioptres)

    def close(self) -> None:
        self._closing.set()
        if self._thread:
            self._thread.join(FRAME_TIMEOUT_SECONDS)
        self._camera.close()

    def _configure(self, config: CameraConfig, transform: Any) -> None:
        camera = self._camera
        full_width, full_height = camera.sensor_resolution
        # Binned, the sensor is read four times as fast, and its whole field fits in memory.
        large = full_width >= _LEAST_BINNED_WIDTH and config.iris_pixels >= LEAST_BINNED_IRIS
        self.binning = binning = 2 if large else 1
        size = tuple(
            min(wanted or most * binning, full) // (2 * binning) * 2
            for wanted, most, full in (
                (config.width, _MOST_WIDTH, full_width),
                (config.height, _MOST_HEIGHT, full_height),
            )
        )
        camera.configure(
            camera.create_preview_configuration(
                main={"format": "YUV420", "size": size},
                raw=None,
                # Left to choose, libcamera may take a mode that sees only part of the field.
                sensor={"output_size": (full_width // binning, full_height // binning)},
                transform=transform,
                display=None,
            )
        )
        stream = camera.camera_configuration()["main"]
        self._format, self._size = stream["format"], stream["size"]
        width, height = (binning * pixels for pixels in self._size)

        # A rolling shutter reads row after row, and takes the shortest frame time for all of them.
        readout = camera.camera_controls.get("FrameDurationLimits", (0,))[0] / 1e6
        self._first_row_after = readout * (1 - height / full_height) / 2
        self._last_row_after = readout - self._first_row_after
        busy = self._last_row_after - self._first_row_after + self._exposure
        self._period = max(1 / FRAMES_PER_SECOND, readout, busy / (1 - _SWITCHING_SHARE))

        crop = ((full_width - width) // 2, (full_height - height) // 2, width, height)
        self._set(
            ScalerCrop=crop,
            ScalerCrops=[crop],  # On a Pi 5 picamera2 has set this one, which outranks the other.
            FrameDurationLimits=(round(self._period * 1e6),) * 2,
            # Automatic focus hunts under infrared, and so would exposure under flashing lights.
            AfMode=_MANUAL_FOCUS,
            LensPosition=100 / config.focus_cm,
            AeEnable=False,
            AwbEnable=False,
            ColourGains=(1.0, 1.0),
            # In any other mode a Pi 5 blends frames in time, which smears the glints.
            NoiseReductionMode=_NO_DENOISING,
            Sharpness=0.0,
        )
        self.set_gain(config.gain)

    def _set(self, **controls: object) -> None:
        """Sets the controls that this camera has: a fixed lens has no focus, for one."""
        known = self._camera.camera_controls
        self._camera.set_controls({name: controls[name] for name in controls if name in known})

    def _capture(self) -> Frame:
        try:
            request = self._camera.capture_request(wait=FRAME_TIMEOUT_SECONDS)
        except TimeoutError:
            raise CameraError(
                f"The camera sent no frame for {FRAME_TIMEOUT_SECONDS:g} seconds. {_CABLE}"
            ) from None
        try:
            # Only the brightness is copied out of the camera's buffer, and only once.
            with self._mapped(request, "main") as buffer:
                image = self._new_image()
                image[:] = _grey(buffer.array, self._format, self._size)
            metadata = request.get_metadata()
        finally:
            request.release()
        self._brightness.append(float(image[::16, ::16].mean()))
        readout_began = metadata["SensorTimestamp"] / 1e9
        exposure = metadata.get("ExposureTime", self._exposure * 1e6) / 1e6
        return Frame(
            WholePicture(image),
            began=readout_began + self._first_row_after - exposure,
            ended=readout_began + self._last_row_after,
            gain=metadata.get("AnalogueGain", 1.0) * exposure / self._exposure,
        )

    def _new_image(self) -> NDArray[np.uint8]:
        """Frames that came from the heap would splinter it, so each has pages of its own.

        They are used again once nothing refers to the image, since fresh pages are slow.
        """
        width, height = self._size
        pages = self._spare.pop() if self._spare else mmap.mmap(-1, width * height)
        image = np.frombuffer(pages, np.uint8)
        weakref.finalize(image, self._spare.append, pages)
        return image.reshape(height, width)

    def _dark_frame_is_due(self) -> bool:
        changes = [(new > 2 * old) - (old > 2 * new) for old, new in pairwise(self._brightness)]
        return changes == [1, -1, 1, -1, 1]


def _plain_tuning(picamera2: Any) -> dict[str, Any] | None:
    """The sensor's own tuning, with a tone curve that can be undone. None for a USB camera.

    The usual curve is S-shaped, and is stretched to suit each frame. The kernel names the sensor:
    asking picamera2 would start libcamera, which reads its tuning only then.
    """
    for name in sorted(SENSORS.glob("v4l-subdev*/name")):
        model = name.read_text(encoding="utf-8").strip().partition(" ")[0]
        with suppress(RuntimeError):  # A lens or a receiver, which has no tuning.
            tuning: dict[str, Any] = picamera2.load_tuning_file(f"{model}.json")
            curve = [
                value
                for light in (*range(0, _WHITE, round(TOE * _WHITE)), _WHITE)
                for value in (light, round(_WHITE * (light / _WHITE) ** (1 / GAMMA)))
            ]
            contrast = picamera2.find_tuning_algo(tuning, "rpi.contrast")
            contrast.update(ce_enable=0, gamma_curve=curve)
            return tuning
    return None


def _grey(array: NDArray[np.uint8], form: str, size: tuple[int, int]) -> NDArray[np.uint8]:
    """A camera that lacks the format asked for substitutes its own."""
    width, height = size
    match form:
        case "YUV420" | "NV12":  # Rows are padded, and the colour planes follow below.
            return array[:height, :width]
        case "YUYV":
            return array[:, :width, 0]
        case "RGB888" | "XRGB8888":  # In memory these run blue, green, red.
            return to_grey(np.ascontiguousarray(array[..., 2::-1]))
        case "BGR888" | "XBGR8888":
            return to_grey(np.ascontiguousarray(array[..., :3]))
    raise CameraError(f"The camera gives only {form} frames. Fit a Raspberry Pi camera module.")

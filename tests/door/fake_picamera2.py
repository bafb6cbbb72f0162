"""A Camera Module 3 in memory, with picamera2 0.3.38's calls and habits, on its own clock.

Its shutter rolls, its frames finish a while after they are read out, and one of them queues.
"""

import math
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from edge_iris.door.hardware import pi_camera as camera

SENSOR = (4608, 2592)
READOUTS = {SENSOR: 0.06967, (2304, 1296): 0.01785}
PROCESSING = 0.025
PADDING = 64


class FakePicamera2:
    def __init__(self):
        self.time = 1000.0
        self.plugged_in, self.hung, self.busy = True, False, False
        self.format = None  # The one that it insists on.
        self.scene = lambda number, width, height: np.full((height, width), 100, np.uint8)
        self.sensor_resolution = SENSOR
        self.camera_controls = dict.fromkeys(
            [
                "ScalerCrop",
                "ScalerCrops",
                "AfMode",
                "LensPosition",
                "AeEnable",
                "AwbEnable",
                "ColourGains",
                "AnalogueGain",
                "ExposureTime",
                "NoiseReductionMode",
                "Sharpness",
            ]
        )
        self._use_mode(SENSOR)
        self.controls, self.configurations, self.numbers = {}, [], []
        self.held = self.opened = 0
        self.closed = False

    def __call__(self, tuning=None):
        if not self.plugged_in:
            raise RuntimeError("No camera number 0 found")
        self.tuning = tuning
        if self.busy:
            raise RuntimeError("Camera __init__ sequence did not complete.") from RuntimeError(
                "Failed to acquire camera: Device or resource busy"
            )
        self.opened += 1
        return self

    def global_camera_info(self):
        return [{"Model": "imx708_noir"}] if self.plugged_in else []

    def load_tuning_file(self, name):
        if name != "imx708_noir.json":
            raise RuntimeError("Tuning file not found")
        contrast = {"ce_enable": 1, "gamma_curve": [0, 0, 1024, 5040, 65535, 65535]}
        return {"algorithms": [{"rpi.black_level": {}}, {"rpi.contrast": contrast}]}

    def find_tuning_algo(self, tuning, name):
        return next(algorithm for algorithm in tuning["algorithms"] if name in algorithm)[name]

    def create_preview_configuration(self, main, raw, sensor, transform, display):
        return {"main": main, "sensor": sensor, "transform": transform}

    def configure(self, config):
        config["main"]["format"] = self.format or config["main"]["format"]
        self.configurations.append(config)
        if self.camera_controls:
            self._use_mode(config["sensor"]["output_size"])

    def _use_mode(self, size):
        self.readout = READOUTS[size]
        self.camera_controls["FrameDurationLimits"] = (round(self.readout * 1e6), 10**8, None)

    def camera_configuration(self):
        return self.configurations[-1]

    def set_controls(self, controls):
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        self.started = self.time

    def close(self):
        self.closed = True

    def sleep(self, seconds):
        self.time += seconds
        if threading.current_thread().name == "camera":  # It must not race ahead of its reader.
            time.sleep(0.02)

    def readout_of(self, number):
        return self.started + number * self.period

    @property
    def period(self):
        return self.controls.get("FrameDurationLimits", (self.readout * 1e6,))[0] / 1e6

    def capture_request(self, wait=None):
        if self.hung:
            assert isinstance(wait, float), "this capture would hang for ever"
            raise TimeoutError
        finished = math.floor((self.time - self.started - self.readout - PROCESSING) / self.period)
        number = max(finished, self.numbers[-1] + 1 if self.numbers else 0)
        self.numbers.append(number)
        self.time = max(self.time, self.readout_of(number) + self.readout + PROCESSING)
        self.held += 1
        metadata = {"SensorTimestamp": round(self.readout_of(number) * 1e9)} | self.controls
        return SimpleNamespace(
            array=self.buffer_of(number),
            get_metadata=lambda: metadata,
            release=lambda: setattr(self, "held", self.held - 1),
        )

    def buffer_of(self, number):
        main = self.camera_configuration()["main"]
        width, height = main["size"]
        picture = self.scene(number, width, height)
        if main["format"] not in ("YUV420", "NV12"):
            return picture.copy()
        stride = width + PADDING * (main["format"] == "YUV420")
        planes = np.full((height * 3 // 2, stride), 222, np.uint8)
        planes[:height, :width] = picture
        return planes


@contextmanager
def mapped_array(request, stream):
    """The buffer is the camera's own, which the next frame overwrites."""
    yield request
    request.array.fill(77)


def fit_camera(monkeypatch, sensors):
    for number, name in enumerate(["csi2", "dw9807 10-000c", "imx708_noir"]):
        (sensors / f"v4l-subdev{number}").mkdir()
        (sensors / f"v4l-subdev{number}/name").write_text(f"{name}\n")
    monkeypatch.setattr(camera, "SENSORS", sensors)
    fake = FakePicamera2()
    library = SimpleNamespace(Picamera2=fake, MappedArray=mapped_array)
    monkeypatch.setitem(sys.modules, "picamera2", library)
    monkeypatch.setitem(sys.modules, "libcamera", SimpleNamespace(Transform=dict))
    clocks = {7: lambda: fake.time}  # Frames are stamped by CLOCK_BOOTTIME and no other.
    fake_time = SimpleNamespace(
        CLOCK_BOOTTIME=7, clock_gettime=lambda which: clocks[which](), sleep=fake.sleep
    )
    monkeypatch.setattr(camera, "time", fake_time)
    return fake

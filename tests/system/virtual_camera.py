"""Puts pictures in front of libcamera's virtual camera, on an SD card."""

from PIL import Image

SETTINGS = "usr/share/libcamera/pipeline/virtual/virtual.yaml"
PICTURE = "srv/doorway.jpg"


def save_picture(image, path):
    # The pipeline decodes JPEG alone, and only in colour.
    Image.fromarray(image).convert("RGB").save(path, quality=95)


def fit_camera(sd_card, image):
    height, width = image.shape[:2]
    save_picture(image, sd_card / PICTURE)
    (sd_card / SETTINGS).parent.mkdir(parents=True, exist_ok=True)
    (sd_card / SETTINGS).write_text(
        f"""\
"Virtual0":
  supported_formats:
  - width: {width}
    height: {height}
    frame_rates: [14, 100]
  frames:
    path: "/{PICTURE}"
  location: "CameraLocationFront"
  model: "Doorway"
"""
    )

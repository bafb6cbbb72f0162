"""Which files are read. Apart from the readers, so that listing a folder loads no decoder."""

from pathlib import PurePath

FORMATS = ("PNG", "JPEG", "JPEG2000", "BMP", "TIFF", "WEBP", "PPM")  # In Pillow's words.
FORMAT_NAMES = "PNG, JPEG, JPEG 2000, HEIC, BMP, TIFF, WebP, PGM or ISO/IEC 19794-6"

RECORD_SUFFIXES = frozenset({".iir", ".iso"})
IMAGE_SUFFIXES = RECORD_SUFFIXES | {
    *(".bmp", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpeg", ".jpg"),
    *(".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}
VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm"})

MAX_FILE_BYTES = 128_000_000
MAX_PIXELS = 52_000_000
MAX_RECORD_IMAGES = 64

MAX_VIDEO_BYTES = 500_000_000
MAX_VIDEO_PIXELS = 13_000_000
MAX_VIDEO_SECONDS = 300
MAX_VIDEO_FRAMES = 36_000


def is_video(name: str | PurePath) -> bool:
    return PurePath(name).suffix.lower() in VIDEO_SUFFIXES


def is_record(name: str | PurePath) -> bool:
    return PurePath(name).suffix.lower() in RECORD_SUFFIXES


def byte_limit(name: str | PurePath) -> int:
    return MAX_VIDEO_BYTES if is_video(name) else MAX_FILE_BYTES

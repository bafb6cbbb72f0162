"""Which image files are read. Apart from the reader, so that listing a folder loads no decoder."""

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
MAX_FILE_BYTES = 128_000_000
MAX_PIXELS = 52_000_000

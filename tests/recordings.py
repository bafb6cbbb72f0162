"""Videos and iris records, made for tests."""

import struct

import cv2

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "FFV1", ".avi": "MJPG"}


def film(path, pictures, per_second=14):
    """Grey pictures of one size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix])
    writer = cv2.VideoWriter(str(path), codec, per_second, pictures[0].shape[::-1], isColor=False)
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path


def record_2011(*images, kind=14, properties=0, shape=(0, 0), depth=8, qualities=1):
    """Each image is its eye's number (1 is right, 2 is left) and its file."""
    body = b""
    for number, (eye, file) in enumerate(images, 1):
        header = bytes(9 + 1 + 2 + 2) + bytes([qualities]) + b"\x50\0\0\0\0" * qualities
        header += struct.pack(">HBBBBHHB", number, eye, 1, kind, properties, *shape[::-1], depth)
        header += b"\0\0\xff\xff\xff\xff" + bytes(12) + struct.pack(">I", len(file))
        body += struct.pack(">I", 4 + len(header) + len(file)) + header + file
    eyes = len({eye for eye, _ in images})
    return b"IIR\x00020\x00" + struct.pack(">IHBB", 16 + len(body), len(images), 0, eyes) + body


def record_2005(*images, kind=6, properties=0, shape=(0, 0), depth=8, polar=0):
    body = b"".join(
        struct.pack(">BH", eye, 1) + struct.pack(">HBhHI", 1, 80, -1, 65535, len(file)) + file
        for eye, file in images
    )
    header = struct.pack(">IHBHHHH", 45 + len(body), 0, len(images), 45, properties, 200, kind)
    header += struct.pack(">HHBB", *shape[::-1], depth, polar) + bytes(16)
    return b"IIR\x00010\x00" + header + body

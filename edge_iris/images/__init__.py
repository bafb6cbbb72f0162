"""Every reader of pictures, videos and ISO records."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge_iris.images.pictures import read_image as read_image
else:

    def __getattr__(name):
        """Loads the decoders on first use: the door's controller only lists files."""
        if name != "read_image":
            raise AttributeError(f"module 'edge_iris.images' has no attribute {name!r}")
        from edge_iris.images import pictures

        return pictures.read_image

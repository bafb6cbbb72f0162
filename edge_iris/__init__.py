"""Edge Iris: an open iris door lock.

As a library it reads and compares eyes: `edge_iris.match("a.png", "b.png").same_eye`.
"""

import os
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = [
    "Gallery",
    "Identification",
    "MatchResult",
    "Template",
    "UnusableImage",
    "draw",
    "match",
    "read_template",
    "read_templates",
]

# onnxruntime reads this when it is imported, and an offline product reports to nobody.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from edge_iris.library import (
        Gallery,
        Identification,
        MatchResult,
        Template,
        UnusableImage,
        draw,
        match,
        read_template,
        read_templates,
    )
else:

    def __getattr__(name):
        """Loads recognition on first use: the door's controller must never load it."""
        if name not in __all__:
            raise AttributeError(f"module 'edge_iris' has no attribute {name!r}")
        from edge_iris import library

        return getattr(library, name)

    def __dir__():
        return [*globals(), *__all__]

"""What `import edge_iris` offers: reading eyes, comparing them, and searching many."""

from edge_iris.library.gallery import Gallery, Identification
from edge_iris.library.matching import MatchResult, match
from edge_iris.library.reading import UnusableImage, draw, read_template, read_templates
from edge_iris.vision.encoding.template import Template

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

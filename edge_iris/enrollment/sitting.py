"""The name under which the desk's session holds a guided capture."""

from edge_iris.vision.tracking.guided_capture import GuidedCapture

Sitting = GuidedCapture

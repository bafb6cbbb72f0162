"""Edge Iris: an open iris door lock."""

import os

# onnxruntime reads this when it is imported, and an offline product reports to nobody.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

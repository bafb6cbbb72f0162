"""Which templates can be compared with which."""

# Raise this when the pinned template in tests/vision/test_pipeline_version.py changes, or the gate
# does. Sites then derive their templates again, and doors refuse bundles with another number.
PIPELINE_VERSION = 4

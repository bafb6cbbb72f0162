"""The second process: it owns the camera, the lights, the bundle and recognition."""

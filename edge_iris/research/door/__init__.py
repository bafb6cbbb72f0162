"""The door's own recognition, measured on a folder of eyes in the terms of ISO/IEC 19795-1."""

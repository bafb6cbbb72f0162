"""Recognition: arrays in, arrays out; no files, clock or hardware."""

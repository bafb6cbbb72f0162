"""The door as an OSDP reader on an access panel's RS-485 line."""

"""Why a panel and its reader are not talking, from what has passed on the line."""

import math

from edge_iris.door.config import PanelConfig
from edge_iris.door.hardware.panel.line import CCRYPT, NAK, SentFrame

PATIENCE_SECONDS = 3.0
_STAMPED_WITHIN_SECONDS = 1.0


class Diagnosis:
    """Remembers a failed key exchange, since the panel may go quiet for minutes after one."""

    def __init__(self, config: PanelConfig, now: float) -> None:
        self._config, self._good_at = config, now
        self._bytes_at = self._frames_at = self._replied_at = -math.inf
        self._challenged = self._refused = False
        self.has_worked = False

    def replied(self, frame: SentFrame, usable: bool, now: float) -> None:
        self._replied_at = now
        if usable and frame.code != NAK:
            self._good_at, self.has_worked = now, True
            self._challenged = self._refused = False
        else:
            self._challenged |= frame.code == CCRYPT
            self._refused |= frame.code == NAK

    def heard(self, any_bytes: bool, any_frames: bool, now: float) -> None:
        self._bytes_at = now if any_bytes else self._bytes_at
        self._frames_at = now if any_frames else self._frames_at

    def fault(self, now: float) -> str | None:
        config, lately = self._config, now - PATIENCE_SECONDS
        if self._good_at > lately:
            return None
        if self._challenged:
            return (
                "The secure channel fails: the panel has another key than "
                f"{config.key_file}. Give both the same."
            )
        if self._refused and not config.secure:
            return "The panel asks for a secure channel, and [panel] secure is false."
        if self._refused or self._replied_at > lately:
            return (
                "The panel has not set up the secure channel. Turn that on at the panel. "
                "If it worked before, look for noise on the line."
            )
        # Incoming bytes are timed late, so our own last exchange could look like other traffic.
        lately = max(lately, self._replied_at + _STAMPED_WITHIN_SECONDS)
        if self._frames_at > lately:
            return f"The panel polls other readers, but not address {config.address}."
        if self._bytes_at > lately:
            return f"Only noise comes from {config.port}. Check A and B, and baud = {config.baud}."
        return (
            f"The panel is silent on {config.port}. Check the wires, and that it expects "
            f"an OSDP reader at address {config.address}."
        )

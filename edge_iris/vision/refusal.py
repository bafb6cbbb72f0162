"""Why a picture cannot be used, in words that a person can act on."""

from enum import StrEnum


class Refusal(StrEnum):
    NO_EYE = "no eye"
    BLURRED = "blurred"
    TOO_FAR = "too far"
    TOO_CLOSE = "too close"
    HALF_CLOSED = "eye half closed"
    TOO_DARK = "too dark"
    WASHED_OUT = "washed out"
    NO_TEXTURE = "no iris texture"
    PATTERNED_LENS = "patterned contact lens"
    OUTSHONE = "too much daylight"  # Only a door can tell, from its unlit frames.

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Refusal.NO_EYE: "Look straight into the camera with the eye open.",
    Refusal.BLURRED: "Hold still, at the distance where the camera is in focus.",
    Refusal.TOO_FAR: "Come closer to the camera.",
    Refusal.TOO_CLOSE: "Move back, so that the whole iris is in the picture.",
    Refusal.HALF_CLOSED: "Open the eye wide, and keep hair and reflections off it.",
    Refusal.TOO_DARK: "Add light, or lengthen the exposure.",
    Refusal.WASHED_OUT: "Use less light, or shorten the exposure.",
    Refusal.NO_TEXTURE: (
        "A dark iris needs infrared. Use an infrared camera with bright lamps and a clean lens."
    ),
    Refusal.PATTERNED_LENS: "Take out the lens, because its print hides the iris.",
    Refusal.OUTSHONE: "Shade the camera and the face from the sun.",
}

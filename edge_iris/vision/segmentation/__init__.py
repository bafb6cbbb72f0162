"""Finding an eye in a picture, and outlining its pupil, its iris and what hides the iris."""

import pytest

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.text.command_advice import advised, explained


def test_a_remedy_becomes_a_command_that_can_be_pasted():
    error = EdgeIrisError("It is too old.", Remedy(Step.EXPORT, "back door"))
    assert str(error) == "It is too old."
    assert explained(error).replace('"', "'") == (
        "It is too old. Export a new bundle with: edge-iris export SITE 'back door' --out BUNDLE"
    )
    assert explained(EdgeIrisError("It is too old.")) == "It is too old."


@pytest.mark.parametrize("step", Step)
def test_every_step_has_a_command_or_an_option(step):
    assert advised("", Remedy(step)).split(" with: ")[1].startswith(("edge-iris ", "--"))


def test_a_person_does_not_take_the_doors_place_too():
    assert advised("", Remedy(Step.LIFT_LIMITS, "ada")).endswith("clear-rule SITE ada DOOR --lift")

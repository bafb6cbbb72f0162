import sys
from importlib.metadata import packages_distributions

import grimp

from installer.release import name_of, requirements
from tests.installer.paper_pi import PROJECT

FROM_APT = {"libcamera", "picamera2"}
NEVER_IMPORTED = {"tzdata"}  # zoneinfo finds it.


def imported_by_the_door():
    """Distributions, those of imports inside functions too."""
    graph = grimp.build_graph("edge_iris", include_external_packages=True, cache_dir=None)
    modules = graph.find_upstream_modules("edge_iris.door", as_package=True)
    outside = {name for name in modules if not name.startswith("edge_iris")}
    provided_by = packages_distributions()
    return {
        provided_by.get(name, [name])[0].lower().replace("_", "-")
        for name in outside - sys.stdlib_module_names - FROM_APT
    }


def test_the_pi_gets_what_the_door_imports_and_nothing_else():
    installed = {name_of(line) for line in requirements(PROJECT, pc_tool=False)}
    advice = "In pyproject.toml, pc-only must name each dependency that the door does not import."
    assert installed - NEVER_IMPORTED == imported_by_the_door(), advice
    assert not installed & {"flask", "matplotlib", "scikit-learn", "scipy"}

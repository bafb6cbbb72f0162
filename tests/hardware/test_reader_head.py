"""The printed parts, as OpenSCAD renders them, against what the software and the manual assume."""

import itertools
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from edge_iris.door.config import CameraConfig
from edge_iris.simulation.reader_head import LAMP_CM, WHITE_CM, WHITE_LEDS
from edge_iris.vision.liveness.glint_sequence import LONGEST_JUMP, SHORTEST_JUMP

ROOT = Path(__file__).parents[2]
HARDWARE = ROOT / "hardware"
MANUAL = ROOT / "docs" / "reader-head.md"

pytestmark = pytest.mark.skipif(
    not shutil.which("openscad") and not os.environ.get("EDGE_IRIS_REQUIRE_OPENSCAD"),
    reason="OpenSCAD is not installed",
)

EYE = np.array([0, 0, 10 * CameraConfig().focus_cm])
LAMPS = np.array([[-10 * LAMP_CM, 0, 0], [10 * LAMP_CM, 0, 0]])
WHITE_PLACES = np.array([[x, -10 * WHITE_CM, 0] for x in np.linspace(-12, 12, WHITE_LEDS)])
# Where a visitor may stop: 12 to 22 cm away, up to 6 cm aside and 4 cm up or down.
EYE_PLACES = np.array(list(itertools.product([-60, 0, 60], [-40, 0, 40], [120, 150, 220])))


def openscad(*arguments):
    done = subprocess.run(["openscad", *arguments], capture_output=True, text=True, check=True)
    return done.stdout


@cache
def triangles(part):
    stl = openscad("--export-format", "asciistl", "-o", "-", HARDWARE / f"{part}.scad")
    return np.array(re.findall(r"vertex (\S+) (\S+) (\S+)", stl), float).reshape(-1, 3, 3)


def dimension(name):
    text = (HARDWARE / "include" / "dimensions.scad").read_text(encoding="utf-8")
    return float(re.search(rf"^{name} = ([-\d.]+);", text, re.MULTILINE)[1])


def is_blocked(start, end, part="hood"):
    """Whether the line between two points crosses the part's surface."""
    a, b, c = triangles(part).transpose(1, 0, 2)
    systems = np.stack([b - a, c - a, np.broadcast_to(np.subtract(start, end), a.shape)], axis=2)
    crossing = abs(np.linalg.det(systems)) > 1e-9
    u, v, along = np.linalg.solve(systems[crossing], (start - a)[crossing, :, None])[..., 0].T
    return bool(((u >= 0) & (v >= 0) & (u + v <= 1) & (along >= 0) & (along <= 1)).any())


def toward_eye(place, distance):
    return place + distance * (EYE - place) / np.linalg.norm(EYE - place)


def lamp_tip(lamp):
    return toward_eye(lamp, dimension("face_back") + dimension("lamp_length"))


@pytest.mark.parametrize("place", [*LAMPS, *WHITE_PLACES])
def test_each_light_has_a_bore_where_the_simulator_puts_it_which_points_at_the_eye(place):
    assert not is_blocked(toward_eye(place, -10), EYE)
    for aside in ([4, 0, 0], [-4, 0, 0], [0, 4, 0], [0, -4, 0]):
        assert is_blocked(toward_eye(place, -10) + aside, EYE)


def test_the_lamps_move_the_glint_by_a_jump_that_liveness_accepts():
    # A cornea is a convex mirror of radius 7.8 mm. An iris has a radius of 5.9 mm.
    def unit(vector):
        return vector / np.linalg.norm(vector)

    for eye in EYE_PLACES:
        left, right = (7.8 * unit(unit(lamp - eye) + unit(-eye)) for lamp in LAMPS)
        assert SHORTEST_JUMP < np.linalg.norm(right - left) / 5.9 < LONGEST_JUMP


def test_the_hood_blocks_no_light_wherever_the_visitor_stops():
    lights = [*map(lamp_tip, LAMPS), *(toward_eye(place, 7) for place in WHITE_PLACES)]
    assert not any(is_blocked(light, eye) for light in lights for eye in EYE_PLACES)
    assert is_blocked(lights[0], [-200, 0, 100])


def test_the_hood_is_outside_the_cameras_view():
    # A Camera Module 3 sees 66 by 41 degrees, from about 3 mm behind the front of its lens.
    corner = 300 * np.tan(np.radians([33, 20.5]))
    pupil = np.array([0, 0, -3])
    for across, up in itertools.product(np.linspace(-1, 1, 9), repeat=2):
        assert not is_blocked(pupil, [*(corner * (across, up)), 297])
    assert is_blocked(pupil, [0, 300, 297])


def test_a_childs_face_pressed_into_the_hood_stays_as_far_from_the_lamps_as_the_safety_sum_says():
    head_radius = 70
    corners = triangles("hood")
    along = np.linspace(0, 1, 100)[:, None, None]
    rim = corners[corners[..., 2].min(axis=1) > dimension("hood_depth") - 1]
    edges = np.concatenate([(1 - along) * rim[:, n] + along * rim[:, n - 1] for n in range(3)])
    edges = edges.reshape(-1, 3)
    nearest = np.inf
    for x, y in itertools.product(range(-70, 71, 5), range(-30, 31, 3)):
        aside = (edges[:, 0] - x) ** 2 + (edges[:, 1] - y) ** 2
        touching = aside < head_radius**2
        z = (edges[touching, 2] + np.sqrt(head_radius**2 - aside[touching])).max()
        nearest = min(nearest, np.linalg.norm([x, y, z] - lamp_tip(LAMPS[1])) - head_radius)
    assert nearest >= 50


def test_the_manuals_resistor_keeps_the_brightest_lamps_safe_when_both_stick_on():
    ohms = int(re.search(r"Lamp resistor.*?(\d+) Ω", MANUAL.read_text(encoding="utf-8"))[1])
    amperes = (5.25 - 1.45) / (0.99 * ohms)
    watts_per_steradian = 0.125 * amperes / 0.1  # The datasheet's most, which is for 100 mA.
    assert 2 * watts_per_steradian / 0.05**2 < 100  # IEC 62471's limit, in W/m².
    assert f">{ohms} Ω" in (ROOT / "docs" / "wiring.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("part", ["hood", "case", "bracket"])
def test_each_part_prints_without_supports_on_a_bed_of_180_mm(part):
    corners = triangles(part)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    off_the_bed = corners[..., 2].max(axis=1) > corners[..., 2].min() + 0.01
    overhangs = off_the_bed & (-normals[:, 2] > np.sin(np.radians(46)) * areas)
    assert areas[overhangs].sum() / 2 < 0.1
    assert np.ptp(corners.reshape(-1, 3), axis=0).max() < 180


def test_the_head_clears_the_bracket_at_every_tilt():
    pivot = [0, (dimension("top") + dimension("bottom")) / 2, -12]
    x, y, z = (np.concatenate([triangles("hood"), triangles("case")]).reshape(-1, 3) - pivot).T
    for tilt in np.radians(np.arange(-dimension("most_tilt_down"), dimension("most_tilt_up") + 1)):
        from_wall = dimension("pivot_to_wall") + z * np.cos(tilt) - y * np.sin(tilt)
        assert from_wall.min() > dimension("bracket_thickness")
    arms = triangles("bracket")[triangles("bracket")[..., 2] > dimension("bracket_thickness")]
    assert abs(x).max() < abs(arms[:, 0]).min()


def test_the_drilling_template_is_full_size_and_has_the_brackets_holes():
    svg = ElementTree.parse(HARDWARE / "drilling-template.svg").getroot()
    assert [svg.get("width"), svg.get("height")] == [
        f"{size}mm" for size in svg.get("viewBox").split()[2:]
    ]
    holes = [
        [float(hole.get(key)) for key in ("cx", "cy", "r")] for hole in svg.iterfind(".//{*}circle")
    ]
    assert len(holes) == 5
    for (x, y, radius), angle in itertools.product(holes, [0.3, 2.4, 4.5]):
        for margin, is_solid in ((-0.2, False), (0.2, True)):
            place = [x, -y] + (radius + margin) * np.array([np.cos(angle), np.sin(angle)])
            assert is_blocked(np.array([*place, -1]), [*place, 8], "bracket") == is_solid

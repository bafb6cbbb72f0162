import re
from dataclasses import replace

import numpy as np
import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import encode_png
from edge_iris.research.door import comparisons
from edge_iris.research.door.comparisons import ModelCheck, check_model
from edge_iris.research.door.page import evaluate
from edge_iris.research.door.resampling import Resamples
from edge_iris.research.door.verdict import judge
from edge_iris.research.draws import Spread
from edge_iris.research.folder import read_folder
from edge_iris.research.rates import Scores
from edge_iris.research.run import Run
from tests.research.eyes import png, write_folder

BLANK = encode_png(np.full((240, 320), 128, np.uint8))


def measure(folder):
    report = evaluate(read_folder(folder), Run(0, draws=50))
    return report, report.results["door"], report.results["pairs"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return measure(write_folder(tmp_path_factory.mktemp("eyes"), "abcd", shots=4))


def test_every_second_person_is_enrolled_from_three_images_and_the_rest_visit(clean):
    report, door, pairs = clean
    assert door.enrolment_images == {
        f"{person}/left": [f"{person}/left/{shot}.png" for shot in range(3)] for person in "ac"
    }
    assert (door.owner_visits, door.this_site.owners_let_in) == (2, 2)
    assert (door.stranger_visits, door.this_site.strangers_admitted) == (8, 0)
    assert door.large_site.threshold < door.this_site.threshold
    assert [each.mean for each in door.cmc] == [1, 1]
    assert (pairs.owner_pairs, pairs.stranger_pairs, pairs.eer.mean) == (24, 96, 0)
    assert report.verdict.headline == (
        "This folder is too small to support a verdict. "
        "So far 2 of 2 owners' images got in, against the pass mark of 90%."
    )


def test_an_owner_whose_image_or_enrolment_is_refused_is_shut_out(tmp_path):
    write_folder(tmp_path, "abc", shots=4)
    for name in ("a/left/3.png", "c/left/0.png", "c/left/1.png"):
        (tmp_path / name).write_bytes(BLANK)
    (tmp_path / "c/left/2.png").write_text("not an image")
    report, door, _ = measure(tmp_path)
    assert door.this_site.share_of_owners_let_in.mean == 0
    assert door.shut_out_by == {"no eye": 1, "eye not enrolled": 1}
    assert door.eyes_not_enrolled == ["c/left"]
    assert report.results["refused"]["c/left/2.png"] == "unreadable file"


def test_one_eye_under_two_names_is_a_bad_verdict_and_the_closest_pair(tmp_path):
    write_folder(tmp_path, "ab", shots=4)
    (tmp_path / "b/left/3.png").write_bytes(png(0, 4))
    report, door, pairs = measure(tmp_path)
    assert door.this_site.strangers_admitted == 1
    assert report.verdict.headline == "The door opened for the wrong person."
    assert pairs.closest_strangers[0].second == "b/left/3.png"
    assert pairs.farthest_owners[0].second == "b/left/3.png"


def test_two_strangers_with_one_eye_are_noticed_though_neither_is_enrolled(tmp_path):
    write_folder(tmp_path, "abcd", shots=2)
    (tmp_path / "d/left/1.png").write_bytes(png(2, 2))
    report, door, pairs = measure(tmp_path)
    assert (door.this_site.strangers_admitted, pairs.strangers_within_threshold) == (0, 2)
    assert report.verdict.headline.startswith("Strangers come closer")


def test_casia_is_enrolled_from_its_first_session_alone(tmp_path):
    for person in range(2):
        for shot, name in enumerate(["1_1", "1_2", "2_1", "2_2"]):
            (tmp_path / f"00{person}_{name}.png").write_bytes(png(2 * person, shot))
    _, door, pairs = measure(tmp_path)
    assert door.enrolment_images == {"000/eye": ["000_1_1.png", "000_1_2.png"]}
    assert pairs.across_sessions["owner_pairs"] == 8


@pytest.mark.parametrize(("people", "shots"), [("a", 1), ("a", 3), ("ab", 1)])
def test_the_smallest_folders_still_get_a_report(tmp_path, people, shots):
    report, _, pairs = measure(write_folder(tmp_path, people, shots))
    assert pairs.eer is None
    assert "too small" in report.verdict.headline


def test_a_folder_with_no_iris_is_an_error(tmp_path):
    write_folder(tmp_path, "a", shots=1).joinpath("a/left/0.png").write_bytes(BLANK)
    with pytest.raises(EdgeIrisError, match="No iris was found in any image"):
        measure(tmp_path)


def test_a_large_folder_is_paired_among_some_of_its_people(tmp_path, monkeypatch):
    monkeypatch.setattr(comparisons, "MOST_IMAGES", 4)
    _, _, pairs = measure(write_folder(tmp_path, "abcd", shots=2))
    assert (pairs.images, pairs.owner_pairs, len(pairs.people_not_paired)) == (4, 2, 2)


@pytest.mark.parametrize(
    ("pairs", "passing", "holds"),
    [(10_000, 20, True), (10_000, 21, False), (1000, 3, None), (1000, 11, False)],
)
def test_the_model_holds_up_to_twice_its_prediction(pairs, passing, holds):
    scores = Scores.of([], np.where(np.arange(pairs) < passing, 0.1, 0.5))
    assert check_model(scores, 1e-3).holds is holds


@pytest.mark.parametrize(
    ("let_in", "model_holds", "tone", "words"),
    [
        (Spread(0.98, 0.95, 1), True, "good", "lets owners in"),
        (Spread(0.92, 0.85, 0.97), True, "unsure", "not certain"),
        (Spread(0.7, 0.6, 0.8), True, "bad", "too many owners"),
        (Spread(0.98, 0.95, 1), False, "bad", "Strangers come closer"),
    ],
)
def test_the_verdict_on_enough_people(clean, let_in, model_holds, tone, words):
    _, door, pairs = clean
    door = replace(
        door, owners=50, this_site=replace(door.this_site, share_of_owners_let_in=let_in)
    )
    verdict = judge(door, replace(pairs, model={"1e-3": ModelCheck(0.4, 10, 5, model_holds)}))
    assert verdict.tone == tone
    assert words in verdict.headline


def verdict_on(clean, owners, visits_each, missed):
    """`missed` of the owners never get in."""
    _, door, pairs = clean
    visitors = [n for n in range(owners) for _ in range(visits_each)]
    got_in = [n >= missed for n in visitors]
    share = Resamples(visitors, 1000, np.random.default_rng(0)).share(got_in)
    here = replace(door.this_site, owners_let_in=sum(got_in), share_of_owners_let_in=share)
    return judge(replace(door, owners=owners, owner_visits=len(visitors), this_site=here), pairs)


def test_few_people_are_enough_for_a_clear_no(clean):
    assert verdict_on(clean, 5, 14, missed=5).headline == (
        "No: the door would shut out too many owners. "
        "0 of 70 owners' images got in, against the pass mark of 90%."
    )
    assert verdict_on(clean, 5, 14, missed=1).tone == "unsure"


@pytest.mark.parametrize(("owners", "missed", "tone"), [(5, 0, "good"), (5, 1, "bad")])
def test_the_folder_that_it_asks_for_settles_it(clean, owners, missed, tone):
    advice = verdict_on(clean, owners, 14, missed).points[0]
    people, images = map(int, re.search(r"bring (\d+) people with (\d+)", advice).groups())
    more = people // 2
    assert verdict_on(clean, more, images - 3, round(more * missed / owners)).tone == tone

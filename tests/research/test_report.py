import json

import pytest

from edge_iris.research.draws import Spread
from edge_iris.research.report import (
    Conclusion,
    Illustration,
    Report,
    Section,
    Table,
    percent,
    write,
)


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.86, "86%"),
        (0.9424, "94.2%"),
        (0.00043, "0.043%"),
        (0.9996, "99.96%"),
        (-0.033, "-3.3%"),
        (-1e-17, "0%"),
    ],
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert percent(share) == text


def test_text_from_file_names_stays_text(tmp_path):
    name = '"><script>é'
    blocks = [name, Table([name], [[name]]), Illustration(name, b"", "image/png")]
    report = Report(name, name, Conclusion(name, [name], "good"), [Section(name, blocks)], {})
    page, _ = write(report, tmp_path)
    html = page.read_text(encoding="utf-8")
    assert "<script>" not in html
    assert "&#34;&gt;&lt;script&gt;é" in html


def test_figures_reach_both_files(tmp_path):
    figure = Spread(0.5, 0.25, 0.75)
    section = Section("s", [Table(["a", "b", "c"], [[figure, None, 12345]])])
    page, results = write(
        Report("t", "", Conclusion("v", [], "bad"), [section], {"x": figure}), tmp_path
    )
    for text in ("50% <small>25% to 75%", "not measured", "12,345"):
        assert text in page.read_text(encoding="utf-8")
    saved = json.loads(results.read_bytes())
    assert saved["version"] == 1
    assert saved["x"] == {"mean": 0.5, "low": 0.25, "high": 0.75}

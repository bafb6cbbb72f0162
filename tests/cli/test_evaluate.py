import json
import re
from unittest import mock

import pytest
from typer.testing import CliRunner

from edge_iris.cli.main import app
from edge_iris.errors import EdgeIrisError
from tests.research.eyes import write_folder


def evaluate(folder, out, *options, cores=1):
    words = ["evaluate", str(folder), "--out", str(out), "--draws", "2", *options]
    with mock.patch("loky.cpu_count", return_value=cores):
        return CliRunner().invoke(app, words, catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = write_folder(tmp_path_factory.mktemp("eyes"), ["Ana", "Bo & Co", "Zoë"], shots=3)
    (top / "Zoë" / "left" / "broken.png").write_text("not an image")
    return top


@pytest.mark.parametrize("method", ["door", "kadim", "azizi"])
def test_each_method_writes_one_page_and_the_same_results_again(folder, tmp_path, method):
    first = evaluate(folder, tmp_path / "new" / "first", "--method", method)
    assert first.exit_code == 0
    assert "too small" in first.stdout
    page = (tmp_path / "new/first/report.html").read_text(encoding="utf-8")
    assert "Zoë/left/broken.png" in page
    assert "data:image/svg+xml" in page
    assert set(re.findall(r'(?:src|href)="(data:|.)', page)) == {"data:", "#"}

    # Once on worker processes, which must not change a figure.
    cores = 2 if method == "kadim" else 1
    again = evaluate(folder, tmp_path / "again", "--method", method, "--json", cores=cores)
    results = (tmp_path / "again/results.json").read_bytes()
    assert results == (tmp_path / "new/first/results.json").read_bytes()
    assert json.loads(again.stdout)["verdict"] == json.loads(results)["verdict"]
    assert json.loads(results)["method"] == method


def test_a_report_that_cannot_be_written_is_refused_before_the_work(folder, tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(EdgeIrisError, match="Cannot write the report into"):
        evaluate(folder, tmp_path / "file")
    assert (tmp_path / "file").read_text() == "kept"

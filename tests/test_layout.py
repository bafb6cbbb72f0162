"""The rules of the layout that the import contracts in pyproject.toml cannot see."""

import ast
import re
from collections import Counter
from pathlib import Path

import edge_iris

PACKAGE = Path(edge_iris.__file__).parent
SQL = re.compile(
    r"\b(SELECT .*FROM|INSERT .*INTO|UPDATE \S+ SET|DELETE FROM|PRAGMA|[A-Z]{4,} TABLE)\b",
    re.DOTALL,
)
BELOW_THE_OPERATIONS = re.compile(r"database|vault|save_\w+|note|new_person|drop_people|encrypt")


def files_with(is_it, *folders):
    return {
        path.relative_to(PACKAGE).as_posix()
        for folder in folders
        for path in (PACKAGE / folder).rglob("*.py")
        if any(map(is_it, ast.walk(ast.parse(path.read_bytes()))))
    }


def holds_sql(node):
    is_text = isinstance(node, ast.Constant | ast.JoinedStr)
    return is_text and SQL.search(ast.unparse(node))


def test_sql_lives_in_the_sites_store_and_the_doors_audit():
    found = files_with(holds_sql, ".")
    assert "site/store/people.py" in found
    assert {path for path in found if not path.startswith("site/store/")} == {"door/audit.py"}


def test_the_front_ends_change_a_site_only_through_its_operations():
    def reaches_below(node):
        return (
            isinstance(node, ast.Attribute)
            and BELOW_THE_OPERATIONS.fullmatch(node.attr)
            and ast.unparse(node.value).endswith(("site", "site()"))
        )

    assert "site/people/editing.py" in files_with(reaches_below, "site")
    assert files_with(reaches_below, "cli", "desk") == set()


def test_no_two_classes_share_a_name():
    sources = (path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    names = Counter(re.findall(r"^class _?(\w+)", "\n".join(sources), re.MULTILINE))
    one_for_each_paper = {"Draw", "Findings"}
    # Programs use both edge_iris.Gallery and edge_iris.vision.search.Gallery.
    both_public = {"Gallery"}
    assert {name for name, count in names.items() if count > 1} == one_for_each_paper | both_public

"""The manual's examples and the notebooks run as they are written."""

import re
import tomllib

import nbclient
import nbformat
import pytest

import vos
from tests.clips import ROOT, masks_in, red_square, save_frames

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_a_seeder_is_one_module_and_one_yaml_file(cli, tmp_path, monkeypatch):
    for text in blocks("architecture.md", "python") + blocks("architecture.md", "yaml"):
        path = tmp_path / text.splitlines()[0].removeprefix("# ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    frames, masks = red_square(2)
    save_frames(tmp_path / "clip", [frame | (255 * masks[0, ..., None]).astype("uint8") for frame in frames])
    code, text = cli("infer", "--config-dir", "my_conf", "seeder=bright", "input=clip", "preset=fast", "output=out")
    assert code == 0, text
    assert (masks_in(tmp_path / "out/masks/clip")[0] == masks[0]).all()


def test_the_python_examples_print_masks_and_no_library_warnings(monkeypatch, capfd, bunny):
    next(vos.segment(bunny[:1], preset="fast"))  # after a command in this process, compiling the models is announced
    capfd.readouterr()
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks("api.md", "python")), {})
    printed = capfd.readouterr()
    assert printed.out.count("(480, 854)") == 8 and not printed.err


def test_imports_point_down_the_architecture_table():
    rows = re.findall(r"^\| (`\w+(?:/|\.py)`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    order = re.findall(r"`(\w+)", " ".join(rows))
    for path in set((ROOT / "vos").rglob("*.py")) - {ROOT / "vos/__init__.py"}:
        above = order[: order.index(path.relative_to(ROOT / "vos").parts[0].removesuffix(".py"))]
        assert not set(re.findall(r"from vos\.(\w+)", path.read_text())) & set(above), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws(path):
    notebook = nbclient.execute(nbformat.read(path, 4), cwd=path.parent, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/jpeg" in output.get("data", {}) for output in outputs)


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "vos").rglob("*.py")}
    assert set(listed) == found | {"vos.conf"}

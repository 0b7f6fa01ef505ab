from pathlib import Path

import nbformat
import pytest
from conftest import ROOT
from nbclient import NotebookClient

pytest.importorskip("matplotlib", reason='needs pip install ".[examples]"')


@pytest.mark.parametrize("name", ["reading-results", "source-papers", "maskable-ppo"])
def test_a_notebook_runs_and_draws(name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    notebook = nbformat.read(ROOT / "results" / "notebooks" / f"{name}.ipynb", 4)  # type: ignore[no-untyped-call]
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit notebooks without their outputs"
    folder = tmp_path / "results" / "notebooks"
    folder.mkdir(parents=True)
    (tmp_path / "python").symlink_to(ROOT / "python")
    monkeypatch.setenv("JOULEGYM_SMALL", "1")
    NotebookClient(notebook, timeout=300).execute(cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)

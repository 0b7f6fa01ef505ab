import subprocess
import sys
from pathlib import Path

from conftest import ROOT

SCRIPT = """
import gymnasium, joulegym
gymnasium.make("joulegym/Placement-v0", scenario="cloud").reset(seed=1)
print(joulegym.program())
"""


def test_the_wheel_runs_without_go_or_the_checkout(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert "-py3-none-" in wheel.name
    assert not wheel.name.endswith("-any.whl")
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)
    bare = {"PATH": str(site / "bin"), "PYTHONPATH": str(site)}
    program = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=bare, text=True)
    assert Path(program.strip()).parent == (site / "bin").resolve()
    table = subprocess.check_output(["joulegym", "compare", "cloud", "--seeds=2"], cwd=tmp_path, env=bare, text=True)
    assert "first-fit" in table

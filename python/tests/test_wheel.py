import json
import re
import subprocess
import sys
from pathlib import Path

from conftest import ROOT


def examples(page: str) -> str:
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_wheel_runs_the_documented_examples_without_go_or_the_checkout(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert "-py3-none-" in wheel.name
    assert not wheel.name.endswith("-any.whl")
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)
    bare = {"PATH": str(site / "bin"), "PYTHONPATH": str(site)}

    def printed(*command: str) -> str:
        return subprocess.check_output(command, cwd=tmp_path, env=bare, text=True)

    program = printed(sys.executable, "-c", "import joulegym; print(joulegym.program())")
    assert Path(program.strip()).parent == (site / "bin").resolve()
    row = json.loads(printed("joulegym", "run", "cloud", "--policy=first-fit:prefer_on=false", "--json"))
    assert float(printed(sys.executable, "-c", examples("README.md"))) == row["energy_kwh"]
    assert "emptiest" in printed(sys.executable, "-c", examples("docs/python.md"))

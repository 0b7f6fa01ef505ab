from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import ROOT, SHORT, make

import joulegym

pytest.importorskip("matplotlib", reason='needs pip install ".[plot]"')

import matplotlib.pyplot as plt
from matplotlib.colors import to_rgb

from joulegym import plot


@pytest.fixture(autouse=True)
def close_figures() -> Iterator[None]:
    yield
    plt.close("all")


def test_each_picture_shows_its_table(world: Callable[..., dict[str, Any]], tmp_path: Path) -> None:
    # Half of a host works for an hour, at 150 W, where a full one would do that work for 100 W.
    settings = world([(0, 3600, 2)], hosts=(2,), more="carbon: 300\nqueue: {easy: true}\n")
    results = joulegym.compare(policies=["fcfs", "sjf", "sjf"], seeds=2, out=tmp_path / "out", **settings)

    bars: Any = plot.energy(results).axes[0].patches
    assert [(bar.get_x(), bar.get_width()) for bar in bars[::3]] == [
        (0, pytest.approx(0.1)),
        pytest.approx((0.1, 0.05)),
    ]

    panels = plot.host_map(results).axes
    assert [panel.get_title() for panel in panels] == ["fcfs", "sjf", "sjf (2)"]
    colours: Any = panels[0].collections[0].get_array()
    assert (255 * colours[:, 0]).tolist() == [pytest.approx([85, 139, 184]), pytest.approx([242, 242, 242])]

    (panel,) = plot.gantt(results.folder, runs="policy == 'fcfs'").axes
    (bar,) = panel.collections[0].get_paths()
    assert bar.get_extents().bounds == (0, -0.5, 60, 0.5)

    loads: Any = plot.carbon(results).axes[0].lines[0].get_ydata()
    assert loads == pytest.approx(25)

    with pytest.raises(ValueError, match="only the first seed"):
        plot.host_map(results, runs="seed == 2")


def test_the_gantt_chart_tells_long_waits_apart(world: Callable[..., dict[str, Any]], tmp_path: Path) -> None:
    # Four jobs of ten hours take turns on one host, and so wait 0, 10, 20 and 30 hours.
    settings = world([(0, 36000, 4)] * 4, hosts=(1,), more="queue: {easy: true}\n")
    figure = plot.gantt(joulegym.compare(policies="fcfs", out=tmp_path / "out", **settings))
    labels = [text.get_text().removeprefix("wait ") for text in figure.legends[0].texts]
    assert labels == ["under 1 min", "4 to 12 h", "12 to 24 h", "1 to 3 days"]
    assert len(np.unique(figure.axes[0].collections[0].get_facecolor(), axis=0)) == 4


def test_thin_bars_keep_their_colour(world: Callable[..., dict[str, Any]], tmp_path: Path) -> None:
    # Each of 150 hosts is full for an hour, so each bar is about a pixel high.
    settings = world([(0, 3600, 4)] * 150, hosts=(150,), more="queue: {easy: true}\n")
    figure = plot.gantt(joulegym.compare(policies="fcfs", out=tmp_path / "out", **settings))
    figure.savefig(tmp_path / "gantt.png", dpi="figure")
    picture = plt.imread(tmp_path / "gantt.png")[::-1]
    left, bottom, right, top = map(int, figure.axes[0].bbox.padded(-5).extents)
    assert picture[bottom:top, left:right, :3].mean(axis=(0, 1)) == pytest.approx(to_rgb(plot.WAITS.colour[0]), abs=0.1)


def test_the_map_names_states_as_the_report_does(world: Callable[..., dict[str, Any]], tmp_path: Path) -> None:
    settings = world([(0, 600, 4), (3600, 600, 4)], hosts=(1,))
    settings["overrides"] = {"sites.0.hosts.0.off.wake.time": "10m"}
    results = joulegym.compare(policies="first-fit", out=tmp_path / "out", **settings)
    assert "waking or stopping" in [text.get_text() for text in plot.host_map(results).legends[0].texts]


def test_many_curves_with_long_names_can_be_told_apart(world: Callable[..., dict[str, Any]], tmp_path: Path) -> None:
    policies = [f"first-fit+timeout:after={minutes}m" for minutes in range(1, plot.MOST_RUNS + 1)]
    settings = world([(0, 3600, 2)], hosts=(2,), more="carbon: 300\n")
    figure = plot.carbon(joulegym.compare(policies=policies, out=tmp_path / "out", **settings))
    figure.draw_without_rendering()
    legend = figure.legends[0].get_window_extent()
    assert 0 <= legend.x0 < legend.x1 <= figure.bbox.x1
    assert figure.axes[0].bbox.height > figure.dpi
    assert len({(line.get_color(), line.get_linestyle()) for line in figure.axes[0].lines}) == len(policies)


def test_a_load_of_zero_is_clear_of_the_frame(world: Callable[..., dict[str, Any]], tmp_path: Path) -> None:
    settings = world([(0, 3600, 2)], hosts=(2,), more="carbon: 300\n")
    load, intensity = plot.carbon(joulegym.compare(policies="first-fit", out=tmp_path / "out", **settings)).axes
    zero = load.transData.transform((0, 0))[1]
    assert zero > load.bbox.y0 + 2
    assert intensity.transData.transform((0, 0))[1] == pytest.approx(zero)


def test_a_fill_is_drawn_against_the_demand_that_has_arrived(tmp_path: Path) -> None:
    # Each of three pods asks for one of two T4s, which draw 10 W idle and 70 W busy. The third is dropped.
    (tmp_path / "openb_node_list_gpu_node.csv").write_text("sn,cpu_milli,memory_mib,gpu,model\nn,32000,65536,2,T4\n")
    pods = tmp_path / "pods.csv"
    pods.write_text(
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n" + "".join(f"p{i},1000,1024,1,1000\n" for i in range(3))
    )
    overrides = {"workload.fill": {"to": "off", "shuffle": False}}
    results = joulegym.compare("openb", ["fgd", "pwr"], trace=pods, overrides=overrides, seeds=2, out=tmp_path / "out")
    assert len(results.fill) == 2 * 2 * 3
    allocation, _, power = (np.asarray(axes.lines[0].get_xydata()) for axes in plot.fill(results).axes)
    assert allocation.tolist() == [[50, 50], [100, 100], [150, 100]]
    assert 1000 * power[:, 1] == pytest.approx([120 + 80, 120 + 140, 120 + 140])
    figures = {path.stem for path in (results.folder / "report").glob("*.svg")}
    assert figures == {"figure-ranking", "figure-fill", "figure-host-map"}


def test_what_cannot_be_drawn_says_why() -> None:
    old = ROOT / "cmd" / "testdata" / "0.1.0" / "lab"
    with pytest.raises(ValueError, match=r"release 0\.1\.0"):
        plot.energy(old)
    with pytest.raises(ValueError, match="batch jobs"):
        plot.gantt(old)


def test_a_model_chooses_its_best_score_and_asking_changes_nothing(tmp_path: Path) -> None:
    model = joulegym.train("cloud", "cmaes:iterations=1,population=4", overrides=SHORT, out=tmp_path / "model")
    asked, unasked = make(teacher=model, overrides=None), make(teacher=model, overrides=None)
    (_, info), _ = asked.reset(seed=1), unasked.reset(seed=1)
    rated = 0
    for _ in range(150):
        scores = asked.scores()
        assert scores.action[scores.chosen].tolist() == [info["teacher_action"]] == [scores.action[0]]
        assert info["action_mask"][scores.action.tolist()].all()
        rated += len(scores) > 1
        action = info["teacher_action"]
        info = asked.step(action)[4]
        assert unasked.step(action)[4]["teacher_action"] == info["teacher_action"]
    assert rated > 50
    dots: Any = plot.scores(asked).axes[0].collections[0].get_offsets()
    assert dots[:, 0].tolist() == asked.scores().score.tolist()


def test_scores_need_a_model() -> None:
    env = make(teacher="first-fit")
    env.reset(seed=1)
    with pytest.raises(ValueError, match="teacher=MODEL"):
        env.scores()
    env.step(0)

"""The life and death of the Go process."""

import copy
import multiprocessing
import os
import pickle
import select
import signal
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import gymnasium
import pytest
from conftest import CASES, ROOT, finish, first_fit, make, play
from gymnasium.error import ResetNeeded

import joulegym

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork and Linux's process handles")


def process(env: Any) -> "subprocess.Popen[bytes]":
    child: subprocess.Popen[bytes] = env._copies.bridge.process
    return child


def under_way() -> tuple[joulegym.Env, Any, Any]:
    env = make()
    observation, info = env.reset(seed=4)
    for _ in range(20):
        observation, *_, info = env.step(first_fit(observation, info))
    return env, observation, info


def send_the_rest(pipe: Any, env: joulegym.Env, observation: Any, info: Any) -> None:
    pipe.send(finish(env, first_fit, observation, info)[1]["summary"])


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_parent_and_child_each_finish_the_episode(method: str) -> None:
    context: Any = multiprocessing.get_context(method)
    env, observation, info = under_way()
    ours, theirs = context.Pipe()
    child = context.Process(target=send_the_rest, args=(theirs, env, observation, info))
    child.start()
    theirs.close()
    summary = ours.recv()
    child.join()
    assert (
        summary == finish(env, first_fit, observation, info)[1]["summary"] == play(make(), first_fit, 4)[1]["summary"]
    )


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_gymnasiums_subprocess_vector_works(method: str) -> None:
    envs = gymnasium.make_vec("joulegym/Placement-v0", 2, "async", {"context": method}, **CASES["Placement"])
    observations, _ = envs.reset(seed=1)
    envs.step([0, 0])
    envs.close()
    assert (observations[1] == make().reset(seed=2)[0]).all()


def test_a_deep_copy_goes_its_own_way() -> None:
    env, observation, info = under_way()
    twin = copy.deepcopy(env)
    twin.step(23)
    assert finish(env, first_fit, observation, info)[1]["summary"] == play(make(), first_fit, 4)[1]["summary"]


def test_a_pickled_vector_environment_needs_a_reset() -> None:
    envs = joulegym.VectorEnv(2, **CASES["Placement"])
    observations, _ = envs.reset(seed=1)
    twin = pickle.loads(pickle.dumps(envs))
    with pytest.raises(ResetNeeded):
        twin.step([0, 0])
    assert (twin.reset(seed=1)[0] == observations).all()


@pytest.mark.parametrize(("cause", "message"), [(signal.SIGKILL, "killed by signal 9"), (signal.SIGQUIT, "goroutine")])
def test_a_death_is_raised_with_its_message_and_a_reset_recovers(cause: int, message: str) -> None:
    env, *_ = under_way()
    process(env).send_signal(cause)
    process(env).wait()
    with pytest.raises(joulegym.SimulatorError, match=message):
        env.step(0)
    assert play(env, first_fit)[1]["summary"]["energy_kwh"] > 0


def test_an_interrupted_step_did_not_happen(monkeypatch: pytest.MonkeyPatch) -> None:
    def interrupt() -> None:
        raise KeyboardInterrupt

    env, observation, info = under_way()
    with monkeypatch.context() as patch:
        mailbox = env._copies.mailbox
        post = mailbox.post
        patch.setattr(mailbox, "post", lambda: post(meanwhile=interrupt))  # once the Go process has the step
        with pytest.raises(KeyboardInterrupt):
            env.step(23)
    assert finish(env, first_fit, observation, info)[1]["summary"] == play(make(), first_fit, 4)[1]["summary"]


def test_closing_or_dropping_ends_the_process_and_leaves_no_file(tmp_path: Path, monkeypatch: Any) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    closed, dropped = make(), make()
    children = process(closed), process(dropped)
    assert not list(tmp_path.iterdir())
    closed.close()
    del dropped
    assert all(child.returncode is not None for child in children)


@pytest.mark.parametrize("heir", ["", "heir = subprocess.Popen('cat', pass_fds=[child.stdin.fileno()])"])
def test_no_process_outlives_a_killed_python(heir: str) -> None:
    """The heir keeps the pipe open, as a process forked from C would."""
    script = f"""
        import joulegym, subprocess
        env = joulegym.Env()
        child = env._copies.bridge.process
        {heir}
        print(child.pid, flush=True)
        input()
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        assert python.stdout
        handle = os.pidfd_open(int(python.stdout.readline()))
        python.kill()
        assert select.select([handle], [], [], 20)[0]
        os.close(handle)


def test_a_users_own_build_serves_what_it_adds(tmp_path: Path) -> None:
    own = tmp_path / "own"
    subprocess.run(["go", "build", "-o", own, "./cmd/internal/bridge/testdata/own"], cwd=ROOT, check=True)
    assert make(program=own, teacher="last").reset(seed=1)[1]["teacher_action"] == 23
    env = make(program=own, features="number")
    assert env.reset(seed=1)[0][:, 0].tolist() == list(range(24))
    assert not env.observation_space.is_bounded("above")  # type: ignore[attr-defined]
    with pytest.raises(joulegym.SimulatorError, match="panic: no idea"):
        make(program=own, teacher="broken").reset(seed=1)

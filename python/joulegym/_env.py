"""The Gymnasium environment."""

from array import array
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from joulegym._copies import METADATA, Copies, Start, check_options
from joulegym._readers import Info, Observation, Reader
from joulegym._settings import Settings
from joulegym._state import State

if TYPE_CHECKING:
    from pandas import DataFrame


class Env(gymnasium.Env[Observation, Any]):
    """A step is one decision: pick one of the observation's rows. The keyword arguments are those of `Settings`.

    A forked, pickled or deep-copied environment goes on from the same point, in a Go process of its own.
    """

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self.render_mode = render_mode
        self._copies = Copies(self.settings, 1, render_mode, self._site_returns, single=True)
        self.observation_space, self.action_space = self._copies.new_spaces()
        self.feature_names = self._copies.shared.features
        self.site_names = self._copies.shared.sites
        self._start: Start | None = None
        self._taken = array("i")  # the episode's actions, from which another process can repeat it
        self._running = False

    _site_returns = False
    _reader: Reader

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_reader"}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start the episode of `joulegym run --seed SEED`, or of a seed drawn from `np_random`.

        With windows= or episodes=, one is drawn too, unless options={"window": i} names it.
        """
        check_options(options, "window")
        super().reset(seed=seed if seed is None else int(seed))
        self._start, self._taken = self._copies.choose(0, seed, self.np_random, options), array("i")
        self._running = True
        reader = self._replay()
        return reader.observe(), reader.info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """Take an action or, if it is masked, the next that is not. The last step's info has the run's "summary"."""
        if not self._running:
            raise ResetNeeded("no episode is under way: call reset() first")
        copies = self._copies
        reader = self._reader if copies.connected else self._replay()
        number = reader.write(action)
        news = copies.mailbox.post()
        self._taken.append(number)
        info = reader.info()
        if news:
            self._running = False
            if not self.settings.flat_info:
                info["summary"] = self._copies.shared.summary(news["ended"][0])
        return reader.observe(), reader.reward[0], reader.terminated[0], reader.truncated[0], info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions are allowed now."""
        return np.array(self._present().mask, bool)

    def state(self, *tables: str) -> State:
        """Return the hosts, vms, queue, job and sites as they are now, or only the tables that are named."""
        self._present()
        return self._copies.state(0, tables)

    def scores(self) -> "DataFrame":
        """Return the scores that the teacher, a trained model, gave at the open decision: the best first.

        There is a row for each candidate that it rated, with its action, whether it was chosen, and its features.
        """
        import pandas as pd  # slow to import, and environments do without it

        self._present()
        reply = self._copies.bridge.call({"scores": 0})
        if "problem" in reply:
            raise ValueError(reply["problem"])
        table = pd.DataFrame(reply["candidates"]).astype({"action": "Int64", "score": float})
        features = pd.DataFrame(table.pop("features").tolist(), columns=reply["features"], dtype=float)
        return pd.concat([table, features], axis=1).sort_values(
            "score", ascending=False, kind="stable", ignore_index=True
        )

    def render(self) -> Any:
        """Return a picture of the hosts, as an RGB array."""
        self._present()
        return self._copies.picture(0)

    def close(self) -> None:
        """End the Go process."""
        self._copies.close()
        self._start, self._running = None, False

    def _present(self) -> Reader:
        return self._reader if self._start and self._copies.connected else self._replay()

    def _replay(self) -> Reader:
        if self._start is None:
            raise ResetNeeded("no episode is under way: call reset() first")
        try:
            self._copies.reset([self._start])
            self._reader = Reader(self._copies.shared, self.settings, self._copies.info_keys, self.settings.flat_info)
            for action in self._taken:
                self._reader.write(action)
                self._copies.mailbox.post()
        except BaseException:
            self._copies.close()  # or the next step would go on from half way
            raise
        return self._reader

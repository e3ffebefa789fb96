"""Lets a general optimiser choose trials, while the benchmark runs them.

Each search starts with the line {"optimiser", "startup", "seed", "runs", "sizes", "first"}. A trial is a list with
the rank of each key's choice; each one printed is answered with its value, which is to be made small.
"""

import json
import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Evaluate = Callable[[list[int]], float]


@dataclass
class Search:
    optimiser: str
    # The number of trials before the model takes over; zero leaves it as shipped.
    startup: int
    seed: int
    runs: int
    sizes: list[int]
    first: list[int]

    @property
    def names(self) -> list[str]:
        return [f"k{key:02}" for key in range(len(self.sizes))]

    def config_space(self) -> Any:
        from ConfigSpace import ConfigurationSpace, UniformIntegerHyperparameter

        space = ConfigurationSpace(seed=self.seed)
        for name, size, first in zip(self.names, self.sizes, self.first, strict=True):
            space.add_hyperparameter(UniformIntegerHyperparameter(name, 0, size - 1, default_value=first))
        return space

    def ranks(self, configuration: Any) -> list[int]:
        return [int(configuration[name]) for name in self.names]


def with_optuna(search: Search, evaluate: Evaluate) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    samplers = optuna.samplers
    sampler = {"tpe": samplers.TPESampler, "gp": samplers.GPSampler, "random": samplers.RandomSampler}
    options = {"n_startup_trials": search.startup} if search.startup else {}
    study = optuna.create_study(sampler=sampler[search.optimiser](seed=search.seed, **options))
    study.enqueue_trial(dict(zip(search.names, search.first, strict=True)))
    for _ in range(search.runs):
        trial = study.ask()
        sizes = zip(search.names, search.sizes, strict=True)
        study.tell(trial, evaluate([trial.suggest_int(name, 0, size - 1) for name, size in sizes]))


def with_smac(search: Search, evaluate: Evaluate) -> None:
    from smac import HyperparameterOptimizationFacade, Scenario
    from smac.runhistory import TrialInfo, TrialValue

    facade = HyperparameterOptimizationFacade
    space = search.config_space()
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            space, deterministic=True, n_trials=search.runs, seed=search.seed, output_directory=Path(folder)
        )
        design = facade.get_initial_design(scenario, n_configs=search.startup - 1 if search.startup else None)
        # As shipped, the forest is trained again only after every eighth trial.
        selector = facade.get_config_selector(scenario, retrain_after=1)
        smac = facade(scenario, None, initial_design=design, config_selector=selector, logging_level=False)
        trial = TrialInfo(space.get_default_configuration(), seed=0)
        for told in range(1, search.runs + 1):
            smac.tell(trial, TrialValue(cost=evaluate(search.ranks(trial.config))), save=False)
            if told < search.runs:
                trial = smac.ask()


def with_openbox(search: Search, evaluate: Evaluate) -> None:
    from openbox import Advisor, Observation

    with tempfile.TemporaryDirectory() as folder:
        advisor = Advisor(
            search.config_space(), init_strategy="default", random_state=search.seed, output_dir=folder
        )
        for _ in range(search.runs):
            trial = advisor.get_suggestion()
            advisor.update_observation(Observation(trial, objectives=[evaluate(search.ranks(trial))]))


def main() -> None:
    # The optimisers print, so trials get a descriptor of their own.
    trials = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    def evaluate(ranks: list[int]) -> float:
        print(json.dumps(ranks), file=trials, flush=True)
        return float(sys.stdin.readline())

    while line := sys.stdin.readline():
        search = Search(**json.loads(line))
        {"smac": with_smac, "openbox": with_openbox}.get(search.optimiser, with_optuna)(search, evaluate)


if __name__ == "__main__":
    main()

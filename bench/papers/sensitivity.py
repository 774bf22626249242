"""The PLFA paper's sensitivity studies (sections 4.2 and 4.3) on the first fold, as plots."""

import numpy as np
from matplotlib.figure import Figure

from common import print_header, print_row
from papers.folds import rotating_folds
from papers.plfa import SHARES
from papers.tables import spread
from swarmlf import PLFA

# For each axis: its values, and the settings that a value stands for.
STUDIES = {
    "ρ": ((0, 0.2, 0.4, 0.6, 0.8, 1), lambda x: {"rho": x}),
    "particles": ((2, 4, 6, 10, 20), lambda x: {"n_particles": x}),
    "c1 = c2": ((0.5, 1, 1.5, 2, 2.5, 3), lambda x: {"c1": x, "c2": x}),
    "log10 of the velocity limit": ((-4, -3, -2, -1, 0, 1), lambda x: {"max_velocity": 10.0**x}),
    "log2 of the lowest rate": (
        (-15, -14, -12, -10, -8, -6),
        lambda x: {"min_rate": 2.0**x, "max_rate": 2.0 ** (x + 4)},
    ),
}
TRACED_RHOS = (0, 0.6, 1)


def study(ratings, runs, options):
    fold = next(rotating_folds(ratings, SHARES, 1))

    def make(**changes):
        return PLFA.paper(n_threads=options.threads, metric=options.metric, **changes)

    def repeated(changes):
        seeds = range(options.sensitivity_repeats)
        return [runs.fit(make(**changes, random_state=seed), fold) for seed in seeds]

    results = {
        axis: {value: repeated(changes(value)) for value in values}
        for axis, (values, changes) in STUDIES.items()
    }
    histories = {
        rho: make(rho=rho).fit(fold.train, validation=fold.validation).history_
        for rho in TRACED_RHOS
    }
    print_header("Setting", "Value", options.metric.upper(), "Sweeps")
    for axis, points in results.items():
        for value, rows in points.items():
            print_row(
                axis, value, spread(rows, options.metric, ".4f"), spread(rows, "steps", ".0f")
            )
    _plot_studies(results, options.metric).savefig(runs.folder / "plfa-sensitivity.png", dpi=80)
    _plot_rates(histories, options.metric).savefig(runs.folder / "plfa-rates.png", dpi=80)


def _plot_studies(results, metric):
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    panels = figure.subplots(3, len(results), sharex="col")
    labels = {metric: f"test {metric.upper()}", "steps": "sweeps", "seconds": "CPU seconds"}
    for column, (axis, points) in zip(panels.T, results.items(), strict=True):
        for panel, field in zip(column, labels, strict=True):
            values = np.array([[row[field] for row in rows] for rows in points.values()])
            panel.plot(list(points), values.mean(axis=1), marker="o")
            panel.fill_between(list(points), values.min(axis=1), values.max(axis=1), alpha=0.2)
            panel.ticklabel_format(useOffset=False)
            if field != metric:
                panel.set_ylim(bottom=0)
        column[-1].set_xlabel(axis)
        column[-1].locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    for panel, label in zip(panels[:, 0], labels.values(), strict=True):
        panel.set_ylabel(label)
    return figure


def _plot_rates(histories, metric):
    figure = Figure(figsize=(12, 2.6), layout="constrained")
    *panels, curves = figure.subplots(1, len(histories) + 1)
    for index, (rho, history) in enumerate(histories.items()):
        sweeps, rates, errors = (
            [row[field] for row in history] for field in ("step", "learning_rate", "error")
        )
        panels[index].plot(sweeps, np.log2(rates), ".", color=f"C{index}")
        panels[index].set(title=f"ρ = {rho}", xlabel="sweep", ylabel="log2 of the rate")
        panels[index].set_ylim(-12.2, -7.8)
        curves.plot(sweeps, errors, label=f"ρ = {rho}")
    least = min(row["error"] for history in histories.values() for row in history)
    curves.set(xlabel="sweep", ylabel=f"validation {metric.upper()}")
    curves.set_ylim(0.995 * least, 1.06 * least)
    curves.legend()
    return figure

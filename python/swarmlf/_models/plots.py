"""Pictures of a fit. They need the `plot` extra."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf._data.arguments import as_path
from swarmlf._files.atomic import replacing
from swarmlf._models.fitted import FittedModel

Columns = dict[str, NDArray[Any]]

_LABELS = {"reg": "penalty λ", "damping": "damping γ", "learning_rate": "learning rate"}


def _new_figure() -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError(
            "pictures need matplotlib: install swarmlf with its `plot` extra"
        ) from error
    return Figure(figsize=(9, 4), layout="constrained")


def check_picture(path: str | os.PathLike[str]) -> None:
    formats = _new_figure().canvas.get_supported_filetypes()
    if Path(as_path(path)).suffix[1:].lower() not in formats:
        raise ValueError(f"cannot draw {os.fspath(path)}: end its name in .png, .svg or .pdf")


def _shade(axes: Any, steps: NDArray[Any], label: str) -> None:
    for panel in axes:
        panel.axvspan(steps[0] - 0.5, steps[-1] + 0.5, color="0.9", zorder=0, label=label)


def _draw_curve(figure: Any, history: Columns, error_label: str) -> None:
    panels = [name for name in ("learning_rate", "reg") if name in history]
    ratios = [2] + [1] * len(panels)
    figure.set_figheight(2.5 + 1.4 * len(panels) + 1)
    axes = figure.subplots(len(ratios), sharex=True, height_ratios=ratios, squeeze=False)[:, 0]
    steps = history["step"]
    # The last sweeps train on the validation entries, so their error is no longer comparable.
    searching = history.get("generation", steps) > 0
    axes[0].plot(steps[searching], history["error"][searching], marker=".")
    axes[0].set_ylabel(error_label)
    for panel, name in zip(axes[1:], panels, strict=True):
        panel.plot(steps, history[name], marker=".", linewidth=0.6, color="tab:orange")
        panel.set_ylabel(_LABELS[name])
    if panels:
        axes[1].set_yscale("log", base=2)
    if not searching.all():
        _shade(axes, steps[~searching], "last fit, on all entries")
        axes[0].legend()
    axes[-1].set_xlabel("sweep" if panels else "step")


def _draw_chain(figure: Any, history: Columns) -> None:
    figure.set_figheight(6.3)
    errors, noise, weighting = axes = figure.subplots(3, sharex=True, height_ratios=[2, 1, 1])
    steps, validating = history["step"], history["validating"] > 0
    errors.plot(steps[validating], history["error"][validating], ".")
    errors.set_ylabel("validation RMSE of a block's mean")
    noise.plot(steps, history["noise"], color="tab:orange")
    noise.set_ylabel("noise")
    weighting.plot(steps, history["noise_weighting"], ".", color="tab:orange")
    weighting.set(xlabel="sweep", ylabel="noise weighting", ylim=(-0.05, 1.05))
    for step in np.flatnonzero(np.diff(history["rank"])) + 1:
        errors.axvline(steps[step] - 0.5, color="0.5", label=f"rank {history['rank'][step]:.0f}")
    if not validating.all():
        _shade(axes, steps[~validating], "on all entries")
    if errors.get_legend_handles_labels()[0]:
        errors.legend()


def _draw_search(figure: Any, history: Columns, error_label: str) -> None:
    from matplotlib.ticker import LogFormatter

    names = list(history)[2 : list(history).index("error")]
    across, up = (*names, "generation")[:2]
    errors = np.where(np.isfinite(history["error"]), history["error"], np.nan)
    best = np.nanargmin(errors)
    # A few bad trials would otherwise use up the whole scale.
    ceiling = np.nanpercentile(errors, 80)
    space, progress = figure.subplots(1, 2, width_ratios=[5, 4])
    for particle in np.unique(history["particle"]):
        path = history["particle"] == particle
        space.plot(history[across][path], history[up][path], color="0.8", linewidth=0.6, zorder=0)
    dots = space.scatter(history[across], history[up], c=errors, vmax=ceiling, cmap="viridis_r")
    space.scatter(
        history[across][best],
        history[up][best],
        s=260,
        marker="*",
        facecolor="none",
        edgecolor="red",
        label="best",
    )
    space.set(xlabel=_LABELS.get(across, across), ylabel=_LABELS.get(up, up))
    for axis, name in ((space.xaxis, across), (space.yaxis, up)):
        if 0 < 10 * history[name].min() < history[name].max():
            space.set(**{f"{axis.axis_name}scale": "log"})
            axis.set_minor_formatter(LogFormatter(minor_thresholds=(0, 0)))
    space.legend()
    figure.colorbar(dots, label=error_label, extend="max")
    trials = np.arange(1, len(errors) + 1)
    progress.scatter(trials, errors, s=12, color="0.6", label="trial")
    progress.step(trials, np.fmin.accumulate(errors), where="post", label="best so far")
    progress.set(xlabel="trial", ylabel=error_label)
    progress.legend()


def draw(model: FittedModel, title: str, path: str | os.PathLike[str] | None) -> Any:
    core = model.core
    history = {name: np.array(column) for name, column in core.history}
    if not history:
        raise ValueError("the fit was stopped before its first step, so there is nothing to draw")
    metric = "1 − NDCG@10" if core.tuned_for_lists else model.metric
    label = "training RMSE" if model.validation_error is None else f"validation {metric}"
    figure = _new_figure()
    if core.kind == "gibbs":
        _draw_chain(figure, history)
    else:
        (_draw_search if "particle" in history else _draw_curve)(figure, history, label)
    figure.suptitle(title)
    if path is not None:
        check_picture(path)
        with replacing(path) as stream:
            figure.savefig(stream, format=Path(path).suffix[1:].lower(), dpi=110)
    return figure

"""Tables and a picture of the results, averaged over splits."""

import pandas as pd
from matplotlib.figure import Figure

from common import print_header, print_row

OURS = ["PLFA", "PSLF"]
USUAL_PEERS = ["Surprise", "LIBMF", "cmfrec"]
LABELS = {
    "PLFA": "PLFA()",
    "PSLF": "PSLF()",
    "LIBMF": "LIBMF + Optuna",
    "cmfrec": "cmfrec + Optuna",
}


def _means(rows):
    return pd.DataFrame(rows).groupby(["data", "name"], sort=False)[["rmse", "seconds"]].mean()


def print_tables(rows):
    means = _means(rows).unstack(sort=False)
    errors, seconds = means["rmse"], means["seconds"]
    print_header("Data", *(LABELS.get(name, name) for name in errors))
    for data in errors.index:
        print_row(
            data, *(f"{errors.loc[data, n]:.4f} ({seconds.loc[data, n]:.2f} s)" for n in errors)
        )
    if "LIBMF" not in errors:
        return
    best_peer = errors.filter(USUAL_PEERS).min(axis=1)
    print_header("Against the best peer", *errors.index, "Mean")
    for name in errors.filter(OURS):
        change = errors[name] / best_peer - 1
        print_row(LABELS[name], *(f"{share:+.2%}" for share in [*change, change.mean()]))
    print_header("Sooner than LIBMF + Optuna", *errors.index)
    for name in errors.filter(OURS):
        print_row(LABELS[name], *(f"{ratio:.1f}×" for ratio in seconds["LIBMF"] / seconds[name]))


def draw(rows, path):
    means = _means(rows)
    sets, names = (means.index.unique(level) for level in (0, 1))
    figure = Figure(figsize=(10, 0.5 + 2.6 * -(-len(sets) // 3)), layout="constrained")
    for position, data in enumerate(sets, 1):
        axes = figure.add_subplot(-(-len(sets) // 3), 3, position, title=data, xscale="log")
        for name, (error, seconds) in means.loc[data].iterrows():
            style = {"marker": "*", "s": 170} if name in OURS else {"s": 45}
            axes.scatter(
                seconds,
                error,
                color=f"C{names.get_loc(name)}",
                label=LABELS.get(name, name),
                **style,
            )
        axes.margins(0.12)
        axes.grid(alpha=0.3)
    figure.supxlabel("seconds to a fitted model, tuning included")
    figure.supylabel("test RMSE")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(names)
    )
    figure.savefig(path, dpi=100)

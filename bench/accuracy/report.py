"""Tables and a picture of the results, averaged over splits."""

import pandas as pd
from matplotlib.figure import Figure

from common import print_header, print_row

OURS = ["PLFA", "PSLF", "Gibbs"]
LABELS = {
    "PLFA": "PLFA()",
    "PSLF": "PSLF()",
    "Gibbs": "Gibbs()",
    "biases": "Tuned biases",
    "LIBMF": "LIBMF + Optuna",
    "cmfrec": "cmfrec + Optuna",
    "myFM-pattern": "myFM + pattern",
}
CLOCKS = {"seconds": "seconds", "cpu_seconds": "CPU seconds"}


def _means(rows, clock):
    """The errors and the times, with a row for each contender and a column for each data set."""
    table = pd.DataFrame(rows).pivot_table(["rmse", clock], "name", "data", sort=False)
    return table["rmse"].rename(LABELS), table[clock].rename(LABELS)


def print_tables(rows, clock):
    errors, seconds = _means(rows, clock)
    for title, table, form in (("Test RMSE", errors, ".4f"), (CLOCKS[clock], seconds, ".3g")):
        print_header(title, *table)
        for name, row in table.iterrows():
            print_row(name, *(format(cell, form) for cell in row))
    ours = errors.index.isin([LABELS[name] for name in OURS])
    if ours.all():
        return
    print_header("Against the best peer", *errors, "Mean")
    for name, row in (errors[ours] / errors[~ours].min() - 1).iterrows():
        print_row(name, *(f"{share:+.2%}" for share in [*row, row.mean()]))


def draw(rows, clock, path):
    errors, seconds = _means(rows, clock)
    height = -(-errors.shape[1] // 3)
    figure = Figure(figsize=(10, 0.8 + 2.6 * height), layout="constrained")
    for position, data in enumerate(errors, 1):
        axes = figure.add_subplot(height, 3, position, title=data, xscale="log")
        for name, error in errors[data].items():
            is_ours = name in [LABELS[ours] for ours in OURS]
            style = {"marker": "*", "s": 170} if is_ours else {"s": 45}
            axes.scatter(seconds.loc[name, data], error, label=name, **style)
        axes.margins(0.12)
        axes.grid(alpha=0.3)
    figure.supxlabel(f"{CLOCKS[clock]} to a fitted model, tuning included")
    figure.supylabel("test RMSE")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(path, dpi=100)

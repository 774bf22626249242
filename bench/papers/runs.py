"""Fits and searches, each run once. Results are saved as they come, so a command can resume."""

import json
import time
import zlib

import swarmlf


def _choosing(row, names):
    return {**row, "chosen": {name: row["chosen"][name] for name in names}}


class Runs:
    """Each method returns a row: test errors, CPU seconds, and what the fit chose."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._file = folder / "runs.json"
        self._rows = json.loads(self._file.read_text()) if self._file.exists() else {}

    def fit(self, model, fold):
        """`model` has fit, evaluate, history_, best_params_ and validation_error_, and a repr
        that shows its settings."""
        return self._once(
            repr(model), fold, lambda _: model.fit(fold.train, validation=fold.validation)
        )

    def pslf(self, model, fold):
        def run(checkpoint):
            return model.clone().fit(fold.train, validation=fold.validation, checkpoint=checkpoint)

        return _choosing(self._once(repr(model), fold, run), ("reg", "damping"))

    def tune(self, model, fold, ranges, **swarm):
        def run(checkpoint):
            where = {"validation": fold.validation, "n_workers": 1, "checkpoint": checkpoint}
            return swarmlf.tune(model, fold.train, ranges, **where, **swarm)

        return _choosing(self._once(f"tune({model!r}, {ranges}, {swarm})", fold, run), ranges)

    def grid(self, make, fold, points):
        """The row of the point with the least validation error, with the cost of all points."""
        rows = [{**self.fit(make(**point), fold), "chosen": point} for point in points]
        best = min(rows, key=lambda row: row["validation"])
        return {**best, "seconds": sum(row["seconds"] for row in rows), "steps": len(rows)}

    def _once(self, description, fold, run):
        key = f"{description} on {fold.name}"
        row = self._rows.setdefault(key, {"seconds": 0.0})
        if "rmse" in row:
            return row
        checkpoint = self.folder / f"search-{zlib.crc32(key.encode()):08x}.json"
        start = time.process_time()
        try:
            model = run(checkpoint)
        except KeyboardInterrupt:
            # A search resumes from its checkpoint, so the time up to here is part of its cost.
            if checkpoint.exists():
                row["seconds"] += time.process_time() - start
                self._save()
            raise
        seconds = row["seconds"] + time.process_time() - start
        errors = model.evaluate(fold.test)
        self._rows[key] = {
            "rmse": errors["rmse"],
            "mae": errors["mae"],
            "validation": model.validation_error_,
            "seconds": seconds,
            "steps": len(model.history_),
            "chosen": model.best_params_,
        }
        self._save()
        return self._rows[key]

    def _save(self):
        draft = self._file.with_suffix(".tmp")
        draft.write_text(json.dumps(self._rows, indent=1))
        draft.replace(self._file)

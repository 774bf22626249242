"""LIBMF through ctypes, which keeps its Python wrapper out of the timings."""

import ctypes
import functools
import sysconfig
from pathlib import Path

import numpy as np

_FLOATS = ctypes.POINTER(ctypes.c_float)


def _struct(**groups):
    fields = [(name, kind) for kind, names in groups.values() for name in names.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


_Problem = _struct(a=(ctypes.c_int, "m n"), b=(ctypes.c_longlong, "nnz"), c=(ctypes.c_void_p, "R"))
_Parameters = _struct(
    a=(ctypes.c_int, "fun k threads bins iterations"),
    b=(ctypes.c_float, "p1 p2 q1 q2 eta"),
    c=(ctypes.c_bool, "nmf quiet copy_data"),
)
_Model = _struct(a=(ctypes.c_int, "fun m n k"), b=(ctypes.c_float, "b"), c=(_FLOATS, "P Q"))


@functools.cache
def _library():
    built = list(Path(sysconfig.get_path("platlib")).glob("libmf.*.so"))
    if not built:
        raise SystemExit("LIBMF is not installed: see bench/README.md")
    library = ctypes.CDLL(str(built[0]))
    library.mf_train.argtypes = [ctypes.POINTER(_Problem), _Parameters]
    library.mf_train.restype = ctypes.POINTER(_Model)
    return library


class Libmf:
    """Entries in LIBMF's own form, ready for any number of fits."""

    def __init__(self, users, items, values):
        self.nodes = np.empty(len(values), [("u", "i4"), ("v", "i4"), ("r", "f4")])
        self.nodes["u"], self.nodes["v"], self.nodes["r"] = users, items, values
        self.shape = int(users.max()) + 1, int(items.max()) + 1

    def fit(self, rank, epochs, threads, reg=0.05, rate=0.1):
        """Returns a function that predicts."""
        problem = _Problem(*self.shape, len(self.nodes), self.nodes.ctypes.data)
        bins = max(20, 2 * threads + 1)
        settings = _Parameters(0, rank, threads, bins, epochs, 0, reg, 0, reg, rate, 0, 1, 1)
        handle = _library().mf_train(problem, settings)
        model = handle.contents
        mean = model.b
        user_rows = np.ctypeslib.as_array(model.P, (model.m, model.k)).copy()
        item_rows = np.ctypeslib.as_array(model.Q, (model.n, model.k)).copy()
        _library().mf_destroy_model(ctypes.byref(handle))

        def predict(users, items):
            inside = (users < len(user_rows)) & (items < len(item_rows))
            scores = np.full(len(users), np.nan)
            scores[inside] = np.einsum(
                "ij,ij->i", user_rows[users[inside]], item_rows[items[inside]]
            )
            return np.where(np.isnan(scores), mean, scores)

        return predict

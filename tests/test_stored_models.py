"""Model files of format 2 give the answers that they gave when they were written."""

import json
from pathlib import Path

import numpy as np
import pytest

import swarmlf

FOLDER = Path(__file__).with_name("stored")
EXPECTED = json.loads((FOLDER / "version-2.json").read_text())
USERS, ITEMS = EXPECTED.pop("users"), EXPECTED.pop("items")
QUESTIONS = {
    "list": lambda model: model.recommend(USERS[0], 5)[0],
    "predictions": lambda model: model.predict(USERS, ITEMS),
    "newcomer": lambda model: model.new_user(ITEMS[:3], [5, 1, 4]).predict(ITEMS),
    "intervals": lambda model: model.predict_interval(USERS, ITEMS),
}


@pytest.mark.parametrize(("kind", "question"), [(k, q) for k in EXPECTED for q in EXPECTED[k]])
def test_a_stored_model_answers_as_it_did(kind, question):
    model = swarmlf.load(FOLDER / f"version-2-{kind}.swarmlf")
    answer = np.asarray(QUESTIONS[question](model), float)
    np.testing.assert_allclose(answer, EXPECTED[kind][question], atol=1e-4)

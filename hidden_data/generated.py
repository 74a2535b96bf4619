"""Generated challenges."""

import secrets

import numpy as np

from grader.arrays import Matrix, Vector, to_npy
from hidden_data.dataset import Dataset, Training

CHALLENGES = ("lab",)
FEATURES = 10
TRAINING_ROWS = 8000
TEST_ROWS = 2000


def lab_formula(x: Matrix) -> Vector:
    target: Vector = (
        x[:, [0, 4, 5, 7]] @ [0.8, 1.0, 0.7, 0.9]
        + 0.28 * x[:, 2] ** 3
        + 0.38 * np.exp(x[:, 6])
        + 1.15 * np.sin(2.2 * x[:, 3])
        + 1.9 * (np.abs(x[:, 9]) > 1)
        + 2.1 * x[:, 1] * x[:, 8]
        + 1.66 * x[:, 5] * np.sign(x[:, 0])
    )
    return target


def generate(challenge: str, *, seed: int | None = None, test_rows: int = TEST_ROWS) -> Dataset:
    seed = secrets.randbits(128) if seed is None else seed
    random = np.random.default_rng(seed)
    x_train = random.standard_normal((TRAINING_ROWS, FEATURES))
    x_test = random.standard_normal((test_rows, FEATURES))
    y_train = lab_formula(x_train)
    arrays = {"X_train.npy": x_train, "y_train.npy": y_train, "X_test.npy": x_test}
    return Dataset(
        labels=lab_formula(x_test),
        downloads={name: to_npy(array) for name, array in arrays.items()},
        training=Training(x_train, y_train, x_test, [f"x{i}" for i in range(FEATURES)]),
        recipe={"challenge": challenge, "seed": str(seed)},
    )

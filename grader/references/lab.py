"""The lab's models: least squares on splines and hand-picked interactions."""

from collections.abc import Sequence

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, SplineTransformer

from grader.arrays import Matrix

SPLINED = (0, 2, 3, 4, 5, 6, 9)


def splines_on(columns: Sequence[int]) -> ColumnTransformer:
    spline = SplineTransformer(
        n_knots=8, degree=3, knots="quantile", extrapolation="linear", include_bias=False
    )
    return ColumnTransformer([("spline", spline, list(columns))], remainder="passthrough")


def x1_times_x8(x: Matrix) -> Matrix:
    return np.column_stack([x[:, 1] * x[:, 8]])


def x5_by_sign_of_x0(x: Matrix) -> Matrix:
    return np.column_stack([x[:, 5] * (x[:, 0] > 0), x[:, 5] * (x[:, 0] <= 0)])


def lab_models() -> dict[str, Pipeline]:
    def spline_all_with(*extras: object) -> Pipeline:
        features = make_union(splines_on(SPLINED), *map(FunctionTransformer, extras))
        return make_pipeline(features, LinearRegression())

    return {
        "base": make_pipeline(LinearRegression()),
        "spline_all": spline_all_with(),
        "spline_int18": spline_all_with(x1_times_x8),
        "spline_int18_05": spline_all_with(x1_times_x8, x5_by_sign_of_x0),
    }

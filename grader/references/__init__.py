"""Reference models, as scikit-learn estimators. Importing this package imports scikit-learn."""

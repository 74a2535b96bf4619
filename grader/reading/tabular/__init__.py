"""Tables in text, Excel and Parquet. These modules import polars, so import them lazily."""

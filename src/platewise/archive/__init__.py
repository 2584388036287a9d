"""Reading a large archive of photos and videos into Parquet files, on one machine or on a Ray cluster."""

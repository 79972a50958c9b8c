"""A run's folder: its format, its one reader and writer, its status and its checks."""

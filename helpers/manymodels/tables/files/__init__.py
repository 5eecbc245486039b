"""Reading and writing the files that people really have."""

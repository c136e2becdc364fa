"""The folder that goes on PYTHONPATH, which holds nothing but the probe."""

"""Forecast contests not yet run, from a finished study."""

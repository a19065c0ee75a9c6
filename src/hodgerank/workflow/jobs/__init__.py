"""The jobs of the workflow. Each module's `run` loads files, calls a stage, and writes its result.

Each is imported only by the job that needs it, since most of a short job's time goes on imports.
"""

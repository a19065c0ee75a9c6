"""The study: its plan, its stages from data to data, and what is made of a finished one."""

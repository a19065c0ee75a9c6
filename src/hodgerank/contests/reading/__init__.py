"""Read contests from users' files, and count what was left out or is in doubt."""

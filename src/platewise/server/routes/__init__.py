"""The routes: one file for each client format, and one each for the log and for monitoring."""

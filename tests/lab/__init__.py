"""Real servers for tests, run as plain processes. docs/lab.md is the manual."""

"""The exit status of a command that a signal has stopped."""

WORK_LEFT = 3

"""Whether a process still runs. An orphan stays a zombie where nothing reaps it."""

import psutil


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

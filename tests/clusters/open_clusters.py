"""For a scheduler or a worker that stands for someone else's, and has no keys."""

LOOPBACK = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

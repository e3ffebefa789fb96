#!/bin/sh
# A running service must not outlive its binary: the new one may upgrade the store, which the old then refuses.
if systemctl daemon-reload 2> /dev/null; then
  systemctl try-restart sparktune-import.service sparktune-serve.service || true
fi

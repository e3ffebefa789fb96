#!/bin/sh
# dpkg says "remove" and rpm says 0; anything else is an upgrade.
case "$1" in
  remove | 0) systemctl disable --now sparktune-import.service sparktune-serve.service 2> /dev/null || true ;;
esac

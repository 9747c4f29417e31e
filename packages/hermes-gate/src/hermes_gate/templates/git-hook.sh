#!/bin/sh
# Written by `hermes-gate install-git-hooks`; `hermes-gate uninstall-git-hooks` takes it out.
gate=@GATE@
earlier="$(dirname "$0")/@NAME@.before-hermes-gate"
refs=
[ @NAME@ = pre-push ] && refs=$(cat)
feed() { [ -z "$refs" ] || printf '%s\n' "$refs"; }

# The earlier hook goes first, since it may format files and stage them again.
if [ -x "$earlier" ]; then
  IFS= read -r first <"$earlier"
  case $first in
  # Hook managers choose their work by $0, so a plain shell script is run under its old name.
  '#!'*'/env sh' | '#!'*'/env bash' | '#!/bin/sh' | '#!/bin/bash')
    feed | ${first#??} -c 'script=$1; shift; . "$script"' "$0" "$earlier" "$@" ;;
  *) feed | "$earlier" "$@" ;;
  esac || exit
fi

[ -x "$gate" ] || gate=hermes-gate
feed | "$gate" git-hook @NAME@

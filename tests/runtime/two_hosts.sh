#!/bin/sh
# Runs `mpirun ARGUMENTS` on host-a (10.77.0.1), joined by a cable to host-b (10.77.0.2). Start it in fresh network and
# host-name namespaces, which become host-a's.
set -eu
if [ "${1:-}" = --remote-shell ]; then
  shift 2
  exec nsenter --target "$HOST_B" --net --uts sh -c "$*"
fi

network="python $(dirname "$0")/../support/network.py"
$network name host-a
unshare --net --uts sleep 600 >/dev/null 2>&1 &
export HOST_B=$!
trap 'kill $HOST_B' EXIT
while [ "$(cat "/proc/$HOST_B/comm")" != sleep ]; do sleep 0.05; done
$network cable "cable-a,cable-b@$HOST_B" $network up cable-a=10.77.0.1
nsenter --target "$HOST_B" --net --uts $network name host-b $network loopback $network up cable-b=10.77.0.2

mpirun --allow-run-as-root --bind-to none --prtemca plm_ssh_agent "$0 --remote-shell" --mca pml ob1 --mca btl self,sm,tcp "$@"

#!/bin/sh
# Runs `mpirun ARGUMENTS` on host-a (10.77.0.1), joined by a cable to host-b (10.77.0.2). Start it in fresh network and
# host-name namespaces, which become host-a's.
set -eu
if [ "${1:-}" = --remote-shell ]; then
  shift 2
  exec nsenter --target "$HOST_B" --net --uts sh -c "$*"
fi

hostname host-a
unshare --net --uts sleep 600 >/dev/null 2>&1 &
export HOST_B=$!
trap 'kill $HOST_B' EXIT
while [ "$(cat "/proc/$HOST_B/comm")" != sleep ]; do sleep 0.05; done
ip link add cable-a type veth peer name cable-b netns "$HOST_B"
ip address add 10.77.0.1/24 dev cable-a
ip link set cable-a up
nsenter --target "$HOST_B" --net --uts sh -ec \
  'hostname host-b; ip link set lo up; ip address add 10.77.0.2/24 dev cable-b; ip link set cable-b up'

mpirun --allow-run-as-root --bind-to none --prtemca plm_ssh_agent "$0 --remote-shell" --mca pml ob1 --mca btl self,sm,tcp "$@"

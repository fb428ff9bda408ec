#!/bin/sh
# Runs `mpirun ARGUMENTS` on host-a (10.77.0.1), joined by a cable to host-b (10.77.0.2). Start it in fresh network and
# host-name namespaces, which become host-a's.
set -eu
if [ -n "${HOST_B:-}" ]; then # mpirun has called it as its remote shell.
  shift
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

if mpirun --version | grep -q HYDRA; then
  # UCX, its default, looks for interfaces in /sys, which does not show those of a namespace.
  MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp mpirun -launcher rsh -launcher-exec "$0" -localhost 10.77.0.1 "$@"
else
  OMPI_MCA_plm_rsh_agent=$0 PRTE_MCA_plm_ssh_agent=$0 \
    mpirun --allow-run-as-root --bind-to none --mca pml ob1 --mca btl self,vader,tcp "$@"
fi

#!/bin/sh
# `one_node_slurm.sh PACKAGES COMMAND...` runs the command beside a Slurm with one node, 32 cores and 4 GPUs, of which
# only the names exist. PACKAGES holds Debian's, unpacked. Start it in a scratch folder, as root of fresh user, network,
# host-name, mount and process namespaces, so that the daemons end with it.
set -eu
packages=$1
shift
network="python $(dirname "$0")/../support/network.py"
$network name node
$network cable one,two $network up one=10.77.0.1 $network up two # Slurm resolves no name on a host with only loopback.

# Slurm looks for its parts where Debian would install them.
mkdir -p usr/sbin usr/lib/x86_64-linux-gnu/pmix2/lib state spool
for daemon in slurmctld slurmd slurmstepd; do ln -s "$daemon-wlm" "usr/sbin/$daemon"; done
ln -s libpmix.so.2 usr/lib/x86_64-linux-gnu/pmix2/lib/libpmix.so
mount -t overlay -o "lowerdir=$PWD/usr:$packages/usr:/usr" none /usr
printf '127.0.0.1 localhost node\n' >hosts
mount --bind hosts /etc/hosts

for gpu in 0 1 2 3; do ln -s /dev/null "gpu$gpu"; done
echo "Name=gpu File=$PWD/gpu[0-3]" >gres.conf
export SLURM_CONF=$PWD/slurm.conf
cat >"$SLURM_CONF" <<TEXT
ClusterName=test
SlurmctldHost=node
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
TmpFS=$PWD
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu
LaunchParameters=use_interactive_step
SlurmdParameters=config_overrides
NodeName=node CPUs=32 Gres=gpu:4
PartitionName=all Nodes=node Default=YES
TEXT

# An unprivileged namespace may not call setgroups, which Slurm insists on.
echo 'extern "C" int setgroups(unsigned long, const void*) { return 0; }' | g++ -shared -fPIC -x c++ - -o setgroups.so
LD_PRELOAD=$PWD/setgroups.so /usr/sbin/slurmctld -D >slurmctld.log 2>&1 &
LD_PRELOAD=$PWD/setgroups.so /usr/sbin/slurmd -D >slurmd.log 2>&1 &
if ! timeout 60 sh -c 'until sinfo --noheader --format=%t 2>/dev/null | grep -qx idle; do sleep 0.2; done'; then
  cat slurmctld.log slurmd.log >&2
  exit 1
fi
"$@"

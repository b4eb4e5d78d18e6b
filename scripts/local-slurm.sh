#!/usr/bin/env bash
# Runs a command with a one-node Slurm of its own on the loopback interface, and then stops that.
# It is for trying batch scripts. It needs root, and `scripts/install-packages.sh slurm`.
#
#   scripts/local-slurm.sh COMMAND...
set -euo pipefail

(($# > 0)) || { echo "usage: $0 COMMAND..." >&2 && exit 2; }
home=$(mktemp -d)
chmod 755 "$home"
mkdir "$home"/{state,spool}
daemons=()
stop() {
  scancel --user "$(id -un)" 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap stop EXIT

# The node claims more cores than it has, so that scripts for a cluster run unchanged.
port=$((20000 + $$ % 5000 * 2))
export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=local
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$home/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=64
PartitionName=all Nodes=ALL Default=YES State=UP
END

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munge.pid" --seed-file "$home/munge.seed" 2>"$home/munge.log" &
daemons+=($!)
until [[ -S $home/munge.socket ]]; do kill -0 "${daemons[0]}" && sleep 0.1; done
for daemon in slurmctld slurmd; do
  $daemon -D >"$home/$daemon.log" 2>&1 &
  daemons+=($!)
done
for _ in {1..100}; do
  if [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]]; then
    "$@"
    exit
  fi
  kill -0 "${daemons[1]}" && kill -0 "${daemons[2]}" || break
  sleep 0.2
done
echo "Slurm did not start:" >&2
tail "$home"/*.log >&2
exit 1

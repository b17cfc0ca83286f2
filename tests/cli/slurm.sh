# Starts a private, single-node Slurm on the loopback address, from Debian's packages slurmctld,
# slurmd, slurm-client and munge. All its files are in the test's scratch folder.
# shellcheck shell=bash

PATH=$PATH:/usr/sbin
slurm_daemons=()

stop_slurm() {
    scancel --user "$(id -un)" 2>/dev/null || true
    kill "${slurm_daemons[@]}" 2>/dev/null || true
    wait
}

free_port() {
    local port=$((20000 + RANDOM % 10000))
    while grep -qi ":$(printf %04x "$port") " /proc/net/tcp; do
        port=$((port + 1))
    done
    echo "$port"
}

write_slurm_conf() {
    cat <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$1/munge.socket
StateSaveLocation=$1/state
SlurmdSpoolDir=$1/spool
SlurmctldPidFile=$1/slurmctld.pid
SlurmdPidFile=$1/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES
END
}

# await SECONDS COMMAND...: until it succeeds.
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "waited in vain for: ${*:2}"$'\n'"$(tail "$SCRATCH"/slurm/*.log)"
        sleep 0.3
    done
}

node_is_idle() {
    [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]
}

start_slurm() {
    local daemon home=$SCRATCH/slurm
    for daemon in munged slurmctld slurmd sbatch; do
        command -v $daemon >/dev/null || skip "it needs the packages slurmctld, slurmd and slurm-client"
    done
    mkdir -p "$home"/{state,spool}
    export SLURM_CONF=$home/slurm.conf
    unset "${!SBATCH_@}"
    write_slurm_conf "$home" >"$SLURM_CONF"
    trap 'stop_slurm; rm -rf "$SCRATCH"' EXIT

    (umask 077 && head -c 64 /dev/urandom >"$home/munge.key")
    munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
        --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" 2>"$home/munged.log" &
    slurm_daemons+=($!)
    await 10 test -S "$home/munge.socket"
    slurmctld -D &>"$home/slurmctld.log" &
    slurm_daemons+=($!)
    slurmd -D -N localhost &>"$home/slurmd.log" &
    slurm_daemons+=($!)
    await 30 node_is_idle
}

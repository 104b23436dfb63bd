"""Real Slurm on loopback: one node of four CPUs, without accounting, with a munge of its own."""

import contextlib
import getpass
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.ports import free_port

PROGRAMS = ("/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "sbatch", "bwrap")
# slurmd picks the processes to kill by walking /proc. This way it sees only its own, and all end with it.
_APART = ("bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent")
_PATIENCE = 60


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "SLURM_CONF": str(folder / "slurm.conf")}

    def __call__(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def serve(self, sshd):
        """As on a cluster, only the profile knows of it. Returns how to count the calls of squeue."""
        with (sshd.home / ".profile").open("a") as profile:
            profile.write(f"export SLURM_CONF={self.folder}/slurm.conf SQUEUE_PARTITION=none; echo Welcome\n")
        (calls := sshd.home / "squeue-calls").touch()
        sshd.program("squeue", f'echo >> {shlex.quote(str(calls))}; exec {shutil.which("squeue")} "$@"')
        sshd.program("tmux", "exit 127")
        return lambda: len(calls.read_text())

    def cancel_all(self):
        self("scancel", "--user", getpass.getuser())


def _configure(folder):
    user = getpass.getuser()
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (folder / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
KillWait=2
ReturnToService=2
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000 Gres=gpu:1
PartitionName=main Nodes=n1 Default=YES State=UP
PartitionName=closed Nodes=n1 State=DOWN
""")
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    (key := folder / "key").write_bytes(os.urandom(128))
    key.chmod(0o600)


def _wait_for(condition, log):
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


@contextlib.contextmanager
def cluster():
    with contextlib.ExitStack() as stack:
        # A socket's path has to be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        _configure(folder)
        slurm = Slurm(folder)
        output = stack.enter_context((log := folder / "log").open("w"))

        def start(*command):
            daemon = subprocess.Popen(
                command,
                env=slurm.environment,
                cwd=folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            stack.callback(daemon.wait)
            stack.callback(daemon.kill)

        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
        start(PROGRAMS[0], "--foreground", "--force", f"--socket={folder}/munge", *files)
        _wait_for((folder / "munge").exists, log)
        start(PROGRAMS[1], "-D")
        start(*_APART, PROGRAMS[2], "-D", "-N", "n1")
        _wait_for(lambda: "idle\n" in slurm("sinfo", "--noheader", "--format=%t"), log)
        try:
            yield slurm
        finally:
            slurm.cancel_all()
            _wait_for(lambda: not slurm("squeue", "--noheader"), log)

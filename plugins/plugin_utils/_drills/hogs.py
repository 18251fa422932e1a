"""The programs that probes run. They need only /bin/busybox, and stop at their cap and their deadline unaided."""

from __future__ import annotations

from dataclasses import dataclass

from .model.pressure import MEBIBYTE

BUSYBOX = "/bin/busybox"
TARGET_FILE = "/drill/target"
SCRATCH = "/scratch"
#: Runtimes and systemd limit the tasks of one container, to as few as 300.
PROCESSES_PER_CONTAINER = 200

# Each takes $step more units. dd fills its buffer and then blocks on the pipe, which holds the memory.
_TAKE = {
    "memory": "{ $B dd if=/dev/zero bs=${step}M count=1 2>/dev/null || kill -USR1 $$; } | $B sleep $life &",
    "disk": "$B fallocate -l ${step}M $dir/$held || $B dd if=/dev/urandom of=$dir/$held bs=1M count=$step || exit 1",
    "inodes": "i=0; while [ $i -lt $step ]; do : >$dir/$held.$i; i=$((i + 1)); done",
    "pids": "i=0; while [ $i -lt $step ]; do $B sleep $life & i=$((i + 1)); done",
}
_LOOP = """
trap 'exit 137' USR1
trap 'exit 0' USR2
{ $B sleep $life; kill -USR2 $$; } &
held=0
echo holding 0
while :; do
  read -r want <$target
  want=$(((${want:-0} + shares - 1) / shares))
  [ $want -le $cap ] || want=$cap
  if [ $held -ge $want ]; then $B sleep 1; continue; fi
  step=$((want - held))
  [ $step -le $stride ] || step=$stride
  %s
  held=$((held + step))
  [ $held -lt $want ] || echo holding $held
done
"""


@dataclass(frozen=True)
class Hog:
    """Takes up to ``cap`` of ``memory`` or ``disk`` (in bytes), ``inodes`` or ``pids``, as far as it is told to."""

    resource: str
    cap: int
    directory: str = SCRATCH

    @property
    def unit(self) -> int:
        """What the script counts in."""
        return MEBIBYTE if self.resource in ("memory", "disk") else 1

    @property
    def containers(self) -> int:
        """How many containers share the work."""
        return -(-self.cap // PROCESSES_PER_CONTAINER) if self.resource == "pids" else 1

    def units(self, amount: int) -> int:
        """Return an amount as the script counts it: rounded up, and within the cap."""
        return min(-(-amount // self.unit), self.cap // self.unit // self.containers * self.containers)

    def script(self, lifetime: int, target: str = TARGET_FILE) -> str:
        """Return a script that grows to the number in the file ``target`` and logs when it is there."""
        cap = self.cap // self.unit // self.containers
        settings = (
            f"B={BUSYBOX} life={lifetime} cap={cap} stride={max(32, cap // 32)} shares={self.containers} "
            f"dir={self.directory} target={target}"
        )
        return settings + _LOOP % _TAKE[self.resource]


def idle(lifetime: int, first: str = "") -> str:
    """Return a script that runs ``first`` and then only waits."""
    return f"set -e; B={BUSYBOX}\n{first}\n$B sleep {lifetime}"

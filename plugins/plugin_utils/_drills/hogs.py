"""The programs that probes run. They need only /bin/busybox, and stop at their cap and their deadline unaided."""

from __future__ import annotations

from dataclasses import dataclass

from .._values.quantity import MEBIBYTE

BUSYBOX = "/bin/busybox"
TARGET_FILE = "/drill/target"
SCRATCH = "/scratch"
#: The exit code of a hog that cannot write to its folder.
CANNOT_WRITE = 73
#: Runtimes and systemd limit the tasks of one container, to as few as 300.
PROCESSES_PER_CONTAINER = 200

# Each takes $step more units. dd fills its buffer and then blocks on the pipe, which holds the memory.
_TAKE = {
    "memory": "{ $B dd if=/dev/zero bs=${step}M count=1 2>/dev/null || kill -USR1 $$; } | $B sleep $life &",
    "disk": "$B fallocate -l ${step}M $dir/$held || $B dd if=/dev/urandom of=$dir/$held bs=1M count=$step || exit 1",
    "inodes": "i=0; while [ $i -lt $step ]; do : >$dir/$held.$i; i=$((i + 1)); done",
    "pids": "i=0; while [ $i -lt $step ]; do $B sleep $life & i=$((i + 1)); done",
}
_BOUNDED = """
trap 'exit 137' USR1
trap 'exit 0' USR2
{ $B sleep $life; kill -USR2 $$; } &
"""
# The kubelet ranks a pod by its priority only once it uses something, and on tmpfs an empty folder is nothing.
_FIRST_FILE = f"echo drill >$dir/first || exit {CANNOT_WRITE}"
_LOOP = """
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
# Two large processes hold it all, so that the kernel too picks the hog: one has the lead, and one is fed at the rate.
# Times are in hundredths of a second, and amounts in Ki. After a stall it makes up for half a second at most.
_SURGE = """
hold() { $B dd bs=${1}M count=1 iflag=fullblock 2>/dev/null || kill -USR1 $$; }
feed() {
  held=$((lead * 1024)) owed=0 last=
  while [ $held -lt $((cap * 1024)) ]; do
    read -r now _ </proc/uptime
    now=${now%.*}${now#*.}
    echo holding $held at $now >&3
    owed=$((owed + (now - ${last:-$now}) * rate / 100)) last=$now
    [ $owed -le $((rate / 2)) ] || owed=$((rate / 2))
    blocks=$((owed / 64))
    [ $owed -ge $((rate / 5)) ] || $B sleep 0.1
    $B dd if=/dev/zero bs=64k count=$blocks 2>/dev/null || return
    held=$((held + blocks * 64)) owed=$((owed - blocks * 64))
  done
  echo holding $held at $now >&3
  $B sleep $life
}
until read -r lead <$target; [ ${lead:-0} -gt 0 ]; do $B sleep 1; done
exec 3>&1
hold $lead </dev/zero | { $B head -c 1 >/dev/null; feed | hold $cap | $B sleep $life; } &
wait
"""


@dataclass(frozen=True)
class Hog:
    """Takes up to ``cap`` of ``memory`` or ``disk`` (in bytes), ``inodes`` or ``pids``, as far as it is told to.

    With a ``rate``, in bytes a second, a memory hog takes what it is told to at once, and then grows on to its cap.
    """

    resource: str
    cap: int
    directory: str = SCRATCH
    rate: int = 0
    #: Whether it runs as user 0, though without capabilities. Only that user can write to any image's root folder.
    root: bool = False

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
        if self.rate:
            return f"{settings} rate={self.rate // 1024}{_BOUNDED}{_SURGE}"
        first = "" if self.directory == SCRATCH else _FIRST_FILE
        return settings + _BOUNDED + first + _LOOP % _TAKE[self.resource]


def idle(lifetime: int, first: str = "") -> str:
    """Return a script that runs ``first`` and then only waits."""
    return f"set -e; B={BUSYBOX}\n{first}\n$B sleep {lifetime}"

"""The kinds of drill, by the name that users give."""

from __future__ import annotations

from .allocatable import AllocatableDrill
from .api import ApiDrill
from .base import Kind
from .descheduler import DeschedulerDrill
from .imagefs import ImagefsDrill
from .inodes import InodesDrill
from .karmada import KarmadaDrill
from .koordlet import KoordletDrill
from .memory import MemoryDrill
from .nodefs import NodefsDrill
from .pid import PidDrill
from .ranking import RankingDrill
from .storage_limit import StorageLimitDrill
from .surge import SurgeDrill
from .taint import TaintDrill

KINDS: dict[str, type[Kind]] = {
    "taint": TaintDrill,
    "api": ApiDrill,
    "memory": MemoryDrill,
    "allocatable": AllocatableDrill,
    "nodefs": NodefsDrill,
    "imagefs": ImagefsDrill,
    "inodes": InodesDrill,
    "pid": PidDrill,
    "storage_limit": StorageLimitDrill,
    "ranking": RankingDrill,
    "surge": SurgeDrill,
    "koordlet": KoordletDrill,
    "descheduler": DeschedulerDrill,
    "karmada": KarmadaDrill,
}

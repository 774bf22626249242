"""The DPSO master. The swarm and the trials are C++; this decides only where trials run."""

from swarmlf._dpso.cluster import connect
from swarmlf._dpso.master import conduct

__all__ = ["conduct", "connect"]

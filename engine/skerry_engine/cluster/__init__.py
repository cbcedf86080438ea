"""Runs searches on Ray. Ray itself is imported only once a `Cluster` has set it up safely."""

from skerry_engine.cluster.contract import ClusterHealth, Finished, Suspended, Watcher, WorkerLost
from skerry_engine.cluster.runtime import Cluster

__all__ = ["Cluster", "ClusterHealth", "Finished", "Suspended", "Watcher", "WorkerLost"]

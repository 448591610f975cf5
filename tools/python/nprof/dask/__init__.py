"""Profiles a Dask cluster: `with nprof.dask.profile(client, "cluster.html"):`."""

from nprof.dask._client import profile

__all__ = ["profile"]

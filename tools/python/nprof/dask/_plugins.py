"""What is sent to the cluster.

It must load where nprof is missing, or such a worker would fail to start. So it is defined inside
functions, which makes Dask send the code itself, and it refers to nothing else in this module.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

import distributed


def make_plugins(
    name: str, settings: dict[str, Any], flags: list[str], client_id: str, chosen: set[str] | None
) -> tuple[Any, Any]:
    """Returns the plugins for the scheduler and for the workers."""

    class Member:
        """A server's part in the profile."""

        membership: Any = None
        problem = "it had not finished starting"

        def join(self, server: Any) -> None:
            try:
                from nprof.dask._process import Membership

                self.membership = Membership(name, server, settings, flags)
            except Exception as error:
                self.problem = f"it cannot run nprof: {error}"

        async def stop(self) -> Any:
            return self.membership.stop() if self.membership else self.problem

        async def export(self) -> Any:
            return await self.membership.export()

        def leave(self) -> None:
            if self.membership:
                self.membership.leave()
            self.membership = None

    class OnWorker(Member, distributed.WorkerPlugin):  # type: ignore[misc]
        def setup(self, worker: Any) -> None:
            if chosen is None or chosen & {worker.address, str(worker.name)}:
                self.join(worker)

        async def teardown(self, worker: Any) -> None:
            """A worker that retires leaves its profile with the scheduler."""
            try:
                if self.membership and worker.status.name == "closing":
                    left = await self.membership.bequeath()
                    await getattr(worker.scheduler, name)(address=worker.address, left=left)
            finally:
                self.leave()

    class OnScheduler(Member, distributed.SchedulerPlugin):  # type: ignore[misc]
        async def start(self, scheduler: Any) -> None:
            self.scheduler = scheduler
            self.names = {address: str(each.name) for address, each in scheduler.workers.items()}
            self.retired: dict[str, Any] = {}
            scheduler.handlers[name] = self.keep

        def add_worker(self, scheduler: Any, worker: str) -> None:
            self.names[worker] = str(scheduler.workers[worker].name)

        def keep(self, address: str, left: Any) -> None:
            self.retired[address] = left

        async def record(self) -> None:
            self.join(self.scheduler)

        async def roster(self) -> Any:
            """Every worker that there has been, with its name; and those that are here now."""
            return self.names, list(self.scheduler.workers)

        async def take_retired(self) -> Any:
            return self.retired.popitem() if self.retired else None

        async def remove(self) -> None:
            self.leave()
            del self.scheduler.handlers[name]
            self.scheduler.remove_plugin(name)
            if name in self.scheduler.worker_plugins:
                await self.scheduler.unregister_worker_plugin(None, name)

        def remove_client(self, scheduler: Any, client: str) -> None:
            """If the client dies, the cluster must not go on recording."""
            if client == client_id:
                scheduler.loop.add_callback(self.remove)

    return OnScheduler(), OnWorker()


def plugin_method(name: str, method: str) -> Callable[..., Awaitable[Any]]:
    """A function for Client.run and Client.run_on_scheduler, which both pass `dask_worker`."""

    async def nprof_plugin_call(dask_worker: Any) -> Any:
        return await getattr(dask_worker.plugins[name], method)()

    return nprof_plugin_call

"""Starts locked-down containers on the Docker engine, and talks to them."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2

from mtriage.containers import wire
from mtriage.containers.wire import Block, Message
from mtriage.errors import InputError, SetupError

LABEL = "mtriage.run"
STDERR = 2
GPU_REMEDY = "Docker has no GPU runtime; install the NVIDIA Container Toolkit, or run without GPUs"


@dataclass(frozen=True)
class Spec:
    """Steps with equal specs share a container. Each path is mounted at its own place."""

    run: str
    image: str
    gpus: str | None = None
    memory: str | None = None
    network: bool = False
    reads: tuple[Path, ...] = ()
    writes: tuple[Path, ...] = ()


@cache
def client() -> Any:
    import docker

    try:
        return docker.from_env(timeout=600)
    except docker.errors.DockerException as error:
        raise SetupError(
            "no Docker engine answers; start Docker, set DOCKER_HOST, or run with --runtime local"
        ) from error


def require_posix_host() -> None:
    """A container sees the host's folders at their own paths, which Windows' paths cannot be."""
    if sys.platform == "win32":
        raise SetupError("containers need Linux, macOS or WSL; run mtriage in WSL, or with --runtime local")


def identity() -> dict[str, Any]:
    """Who a container runs as, so that it has this user's rights to the mounted folders."""
    security = client().info().get("SecurityOptions") or []
    if "name=rootless" in security:  # There, the container's root is the user who runs the engine.
        return {"user": "0:0"}
    own = {"user": f"{os.getuid()}:{os.getgid()}", "group_add": [str(group) for group in os.getgroups()]}
    return own | ({"userns_mode": "host"} if "name=userns" in security else {})


def image_id(image: str) -> str:
    import docker

    try:
        return str(client().images.get(image).id)
    except docker.errors.APIError as error:
        raise SetupError(
            f"there is no image {image}; make it with `mtriage build CONFIG`, or load it"
        ) from error


def create(spec: Spec) -> Any:
    from docker.types import DeviceRequest, LogConfig, Mount

    writable = dict.fromkeys(spec.reads, False) | dict.fromkeys(spec.writes, True)
    chosen = {"count": -1} if spec.gpus == "all" else {"device_ids": (spec.gpus or "").split(",")}
    threads = str(cv2.getNumThreads())
    return client().containers.create(
        spec.image,
        entrypoint=["python3", "-m", "mtriage.containers.guest"],
        command=[],
        stdin_open=True,
        auto_remove=True,
        labels={LABEL: spec.run},
        network_mode=None if spec.network else "none",
        read_only=True,
        tmpfs={"/tmp": "mode=1777"},
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        **identity(),
        mounts=[
            Mount(str(path), str(path), "bind", read_only=not w)
            for path, w in writable.items()
            if path.exists()
        ],
        mem_limit=spec.memory,
        memswap_limit=spec.memory,
        device_requests=[DeviceRequest(capabilities=[["gpu"]], **chosen)] if spec.gpus else None,
        environment={"HOME": "/tmp", "OMP_NUM_THREADS": threads, "OMP_THREAD_LIMIT": threads},
        log_config=LogConfig(type="none"),
    )


class Container:
    """It ends when its standard input closes, which happens however this process ends."""

    def __init__(self, spec: Spec) -> None:
        from docker.errors import DockerException

        self.spec, self.last_words, self.left = spec, b"", 0
        self.pictures: list[Any] = []
        """The pictures that the guest holds from the last call."""
        container = None
        try:
            container = create(spec)
            self.attached = container.attach_socket(
                params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            )
            container.start()
        except DockerException as error:
            with suppress(DockerException):
                if container:
                    container.remove(force=True)
            cause = str(getattr(error, "explanation", error))
            raise SetupError(
                GPU_REMEDY if "device driver" in cause else f"{spec.image} cannot start: {cause}"
            ) from error
        self.socket = getattr(self.attached, "_sock", self.attached)
        self.socket.settimeout(None)
        self.stream = self.socket.makefile("rb")

    def exactly(self, size: int) -> bytes:
        if len(data := self.stream.read(size)) < size:
            raise EOFError
        return bytes(data)

    def read(self, size: int) -> bytes:
        """Docker sends both output streams in frames, each after its number and length."""
        parts = []
        while size:
            while not self.left:
                header = self.exactly(8)
                self.left = int.from_bytes(header[4:])
                if header[0] == STDERR:
                    self.last_words, self.left = (self.last_words + self.exactly(self.left))[-2000:], 0
            parts.append(self.exactly(min(size, self.left)))
            size, self.left = size - len(parts[-1]), self.left - len(parts[-1])
        return b"".join(parts)

    def call(self, request: dict[str, Any], blocks: Sequence[Block] = ()) -> tuple[Any, list[bytes]]:
        self.last_words = b""
        try:
            with suppress(OSError):  # If it has died, reading finds out why.
                for part in wire.encode(Message(body=request), blocks):
                    self.socket.sendall(part)
            answer, out = wire.decode(self.read)
        except (EOFError, OSError) as error:
            self.close()
            cause = self.last_words.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"its container ended: {cause or 'it was killed'}") from error
        except BaseException:
            self.close()
            raise
        if answer.error:
            self.pictures = []
            raise (SetupError if answer.error[0] == "setup" else InputError)(answer.error[1])
        return answer.body, out

    def close(self) -> None:
        RUNNING.pop(self.spec, None)
        with suppress(OSError):
            self.socket.shutdown(2)
        for end in (self.stream, self.attached, self.socket):
            end.close()


RUNNING: dict[Spec, Container] = {}
"""This process's containers."""


def container_for(spec: Spec) -> Container:
    if spec not in RUNNING:
        RUNNING[spec] = Container(spec)
    return RUNNING[spec]


def release(run: str) -> None:
    """End a run's containers, whichever process started them, and wait until they have gone."""
    from docker.errors import DockerException

    for container in [container for spec, container in RUNNING.items() if spec.run == run]:
        container.close()
    with suppress(SetupError, DockerException, OSError):
        for found in client().api.containers(all=True, filters={"label": f"{LABEL}={run}"}):
            try:
                client().api.remove_container(found["Id"], force=True)
            except DockerException:  # It is removing itself.
                with suppress(DockerException):
                    client().api.wait(found["Id"], timeout=30, condition="removed")

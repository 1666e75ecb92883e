"""Who a container runs as, on engines that the tests cannot start."""

import os
from types import SimpleNamespace

import pytest

from mtriage.containers import engine

OWN = {"user": "1000:100", "group_add": ["27"]}


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("name=cgroupns", OWN),
        ("name=rootless", {"user": "0:0"}),
        ("name=userns", OWN | {"userns_mode": "host"}),
    ],
)
def test_a_container_runs_as_whoever_stands_for_this_user(monkeypatch, option, expected):
    info = {"SecurityOptions": ["name=seccomp,profile=builtin", option]}
    monkeypatch.setattr(engine, "client", lambda: SimpleNamespace(info=lambda: info))
    for name, value in {"getuid": 1000, "getgid": 100, "getgroups": [27]}.items():
        monkeypatch.setattr(os, name, lambda value=value: value)
    assert engine.identity() == expected

"""Keeps a trial's DDS traffic on this machine and away from other ROS systems on it."""

import os
import random
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import domain_coordinator

# Robots usually take a low id. Above 101, DDS ports fall in Linux's ephemeral range.
PRIVATE_DOMAINS = range(50, 100)


@contextmanager
def private_domain() -> Iterator[int]:
    """Reserve a domain on loopback, and select it for this process and its children from now on."""
    # `closing` hides the caller's exceptions, which the coordinator would take for a busy id.
    with closing(ExitStack()) as reservation:
        domain: int = reservation.enter_context(
            domain_coordinator.domain_id(lambda: random.SystemRandom().choice(PRIVATE_DOMAINS))
        )
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":  # Later releases warn of it.
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ.pop("ROS_STATIC_PEERS", None)
        os.environ.pop("ROS_DISCOVERY_SERVER", None)
        yield domain

"""What clients of real pods see: whether each broker takes connections, and whether confirmed messages survive."""

from __future__ import annotations

import contextlib
import itertools

import pika

from tests.lab.background import repeating
from tests.lab.waiting import wait_for

AMQP_PORT = 5672
_BROKEN = (pika.exceptions.AMQPError, pika.adapters.utils.connection_workflow.AMQPConnectorException, OSError)


def brokers_down(site, replicas):
    """The ordinals that take no connection. Readiness would not do: upstream's pods have no probes."""
    pods = {pod["metadata"]["name"]: pod for pod in site.api.list("Pod", site.ns)}
    return {ordinal for ordinal in range(replicas) if not _listens(site.cluster, pods.get(f"{site.name}-{ordinal}"))}


def _listens(cluster, pod):
    if not pod or "deletionTimestamp" in pod["metadata"] or "podIP" not in pod["status"]:
        return False
    try:
        cluster.connect(pod["status"]["podIP"], AMQP_PORT, timeout=2).close()
    except OSError:
        return False
    return True


@contextlib.contextmanager
def outages(site, replicas):
    """Yields a list that gains an entry whenever another set of brokers is down."""
    seen = []

    def look():
        down = brokers_down(site, replicas)
        if down and [down] != seen[-1:]:
            seen.append(down)

    with repeating(look, 0.3):
        yield seen


class QuorumQueue:
    """A client of one quorum queue, which connects again whenever its broker goes."""

    def __init__(self, port, user, password, name="orders"):
        self.name = name
        self.confirmed = set()
        self._numbers = itertools.count()
        self._channel = None
        self._parameters = pika.ConnectionParameters(
            "127.0.0.1", port, "rabbit", pika.PlainCredentials(user, password), socket_timeout=5, heartbeat=20
        )

    def declare(self):
        with pika.BlockingConnection(self._parameters) as connection:
            connection.channel().queue_declare(self.name, durable=True, arguments={"x-queue-type": "quorum"})

    @contextlib.contextmanager
    def publishing(self):
        """Messages are confirmed both before the block and after it."""
        with repeating(self._publish, 0.05):
            self._await_confirms()
            yield
            self._await_confirms()
        if self._channel:
            self._channel.connection.close()

    def drain(self):
        with pika.BlockingConnection(self._parameters) as connection:
            channel, numbers = connection.channel(), []
            while (body := channel.basic_get(self.name, auto_ack=True)[2]) is not None:
                numbers.append(int(body))
        return numbers

    def _await_confirms(self):
        count = len(self.confirmed)
        wait_for(lambda: len(self.confirmed) >= count + 10, 120, "messages to be confirmed")

    def _publish(self):
        number = next(self._numbers)
        try:
            if not self._channel:
                self._channel = pika.BlockingConnection(self._parameters).channel()
                self._channel.confirm_delivery()
            self._channel.basic_publish("", self.name, str(number), pika.BasicProperties(delivery_mode=2), True)
        except _BROKEN:
            self._channel = None
        else:
            self.confirmed.add(number)

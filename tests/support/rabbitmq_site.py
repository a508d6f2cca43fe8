"""One Rabbitmq in a lab cluster, as its user edits it and looks at it."""

from __future__ import annotations

import base64

from tests.lab import kubelet
from tests.lab.waiting import wait_for
from tests.support import rabbitmq
from tests.support.steward import Steward, conditions

ALLOW = "rabbitmq.improvado.io/allow"
RESTART = "steward.operators/restart"


def uid(obj):
    return obj["metadata"]["uid"]


def restarts(result):
    """Why the pass says that pods restart."""
    return [why for change in result["changes"] for why in change.get("restarts", ())]


def warnings(result):
    return conditions(result)["NoWarnings"]["message"]


class Site:
    def __init__(self, cluster, ns, name="mq"):
        self.cluster, self.api, self.ns, self.name = cluster, cluster.api, ns, name
        self.steward = Steward(cluster.kubeconfig)

    def create(self, **spec):
        self.api.create(rabbitmq.resource(self.ns, self.name, **spec))

    def edit(self, **spec):
        self.patch("Rabbitmq", {"spec": spec})

    def annotate(self, key, value):
        self.patch("Rabbitmq", {"metadata": {"annotations": {key: value}}})

    def get(self, kind, suffix=""):
        return self.api.get(kind, self.name + suffix, self.ns)

    def patch(self, kind, body, suffix=""):
        return self.api.patch(kind, self.name + suffix, self.ns, body)

    def delete(self, kind, suffix="", **options):
        assert self.api.delete(kind, self.name + suffix, self.ns, **options)

    def once(self):
        return self.steward.once("rabbitmq", self.ns, self.name)

    def until(self, done, **options):
        return self.steward.until("rabbitmq", self.ns, self.name, done, **options)

    def writes_of_a_pass(self):
        mark = self.cluster.audit.mark()
        self.once()
        return self.cluster.audit.writes_since(mark)

    def secret(self, suffix):
        return {key: base64.b64decode(value).decode() for key, value in self.get("Secret", suffix)["data"].items()}

    def events(self, reason):
        return [event["message"] for event in self.api.list("Event", self.ns) if event["reason"] == reason]

    def pod_uids(self):
        return {pod["metadata"]["name"]: uid(pod) for pod in self.api.list("Pod", self.ns)}

    def claims(self):
        """Those that nobody has asked to delete."""
        found = self.api.list("PersistentVolumeClaim", self.ns)
        return {claim["metadata"]["name"]: claim for claim in found if "deletionTimestamp" not in claim["metadata"]}

    @property
    def statefulset(self):
        return self.get("StatefulSet")["spec"]

    @property
    def pod_spec(self):
        return self.statefulset["template"]["spec"]

    @property
    def files(self):
        return self.get("ConfigMap")["data"]

    @property
    def settings(self):
        pairs = (line.split("=", 1) for line in self.files["rabbitmq.conf"].splitlines() if line)
        return {key.strip(): value.strip() for key, value in pairs}


class SimulatedSite(Site):
    """On the api tier, where the test plays the kubelet and no pod's broker answers unless one is lent."""

    def lend(self, broker):
        """Has one lab broker answer for every pod."""
        self.steward.options["endpoints"] = rabbitmq.endpoints(broker)

    def taken_up(self):
        """Waits until the StatefulSet's controller has seen its latest change."""

        def observed():
            live = self.get("StatefulSet")
            return not live or live["status"].get("observedGeneration") == live["metadata"]["generation"]

        wait_for(observed, 60, "the StatefulSet's controller")

    def at_rest(self):
        """Makes passes until nothing more can be done without the kubelet."""
        self.taken_up()
        return self.steward.at_rest("rabbitmq", self.ns, self.name, between=self.taken_up, pause=0)

    def run_pods(self):
        kubelet.settle(self.api, self.ns)

    def start(self, **spec):
        self.create(**spec)
        self.once()
        self.run_pods()
        return self.at_rest()

    def until_ready(self):
        return self.until(lambda result: result["ready"], between=lambda: kubelet.step(self.api, self.ns))

    def replaced(self, ordinal, before):
        """Waits for the successor of a pod, given the earlier `pod_uids`."""
        name = f"{self.name}-{ordinal}"
        wait_for(lambda: self.pod_uids().get(name) not in (None, before[name]), 60, f"a new pod {name}")
        return self.api.require("Pod", name, self.ns)

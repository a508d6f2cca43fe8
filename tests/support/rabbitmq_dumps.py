"""Installs as the upstream RabbitMQ operator left them, to be edited and then restored."""

from __future__ import annotations

from tests.support import adoption

UPSTREAM = "rabbitmq-operator"


class Dump:
    def __init__(self, shared, era, ns):
        self.objects = adoption.load(shared / "adoption" / "rabbitmq" / f"{era}-era.yaml", ns)
        self.ns = ns
        self.name = self.objects[0]["metadata"]["name"]
        self.spec = self.objects[0]["spec"]
        self.files = self.one("ConfigMap")["data"]
        self.statefulset = self.one("StatefulSet")["spec"]
        self.pod = self.statefulset["template"]["spec"]
        self.broker = self.pod["containers"][0]

    def one(self, kind, suffix=""):
        (found,) = (obj for obj in self.objects if (obj["kind"], obj["metadata"]["name"]) == (kind, self.name + suffix))
        return found

    def replace(self, file, old, new):
        assert old in self.files[file]
        self.files[file] = self.files[file].replace(old, new)

    def restore(self, api):
        account = {"name": self.spec["k8s_serviceaccount"], "namespace": self.ns}
        api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
        adoption.restore(api, self.objects, UPSTREAM)

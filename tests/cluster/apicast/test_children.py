"""The Service, the Ingress, the autoscaler and the budget."""

from __future__ import annotations

from tests.support.apicast_site import uid

OPTIONAL = ("Ingress", "HorizontalPodAutoscaler", "PodDisruptionBudget")


def test_the_service_keeps_its_type_and_node_ports(running):
    def ports():
        found = running.get("Service")["spec"]["ports"]
        return {item["name"]: (item["port"], item["targetPort"], item.get("nodePort")) for item in found}

    assert ports() == {"proxy": (8080, "proxy", None), "management": (8090, "management", None)}
    running.edit(httpsPort=8443)
    running.patch("Service", {"spec": {"type": "NodePort", "ports": [{"name": "own", "port": 1}]}}, "strategic")
    before = ports()
    assert before["httpsproxy"][:2] == (8443, "httpsproxy")
    assert not running.once()["changed"]
    running.edit(httpsPort=9443)
    assert ports() == {**before, "httpsproxy": (9443, "httpsproxy", before["httpsproxy"][2])}
    running.edit(httpsPort=None)
    assert ports() == {name: port for name, port in before.items() if name != "httpsproxy"}


def test_the_ingress(running, request):
    def spec():
        return running.get("Ingress")["spec"]

    metadata = {"name": running.ns, "annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}}
    default = {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": metadata}
    running.api.create({**default, "spec": {"controller": "example.com/any"}})
    request.addfinalizer(lambda: running.api.delete("IngressClass", running.ns))
    running.once()
    running.edit(exposedHost={"host": "a.example.com", "tls": [{}]})
    backend = {"service": {"name": "apicast-edge", "port": {"name": "proxy"}}}
    rule = {"host": "a.example.com", "http": {"paths": [{"pathType": "ImplementationSpecific", "backend": backend}]}}
    assert spec() == {"ingressClassName": running.ns, "tls": [{}], "rules": [rule]}
    running.patch("Ingress", {"spec": {"rules": [{"host": "theirs.example.com"}, rule]}})
    assert not running.once()["changed"]
    tls = [{"hosts": ["a.example.com"], "secretName": "never-read"}]
    running.edit(exposedHost={"tls": tls})
    assert spec() == {"ingressClassName": running.ns, "tls": tls, "rules": [{"host": "theirs.example.com"}, rule]}
    running.edit(exposedHost={"host": "b.example.com", "ingressClassName": "ours"})
    assert spec() == {"ingressClassName": "ours", "tls": tls, "rules": [{**rule, "host": "b.example.com"}]}
    running.edit(exposedHost={"host": "", "ingressClassName": None, "tls": None})
    assert spec() == {"rules": [{"http": rule["http"]}]}
    running.edit(exposedHost=None)
    assert running.get("Ingress") is None


def test_the_autoscaler_and_the_budget(running):
    running.edit(hpa=True, podDisruptionBudget={"enabled": True})
    scaler, budget = map(running.get, OPTIONAL[1:])
    target = {"type": "Utilization", "averageUtilization": 85}
    assert scaler["spec"] == {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "apicast-edge"},
        "minReplicas": 1,
        "maxReplicas": 5,
        "metrics": [{"type": "Resource", "resource": {"name": name, "target": target}} for name in ("memory", "cpu")],
    }
    assert budget["spec"] == {"selector": {"matchLabels": {"deployment": "apicast-edge"}}, "maxUnavailable": 1}
    assert {obj["metadata"]["ownerReferences"][0]["uid"] for obj in (scaler, budget)} == {uid(running.get("APIcast"))}
    running.patch("HorizontalPodAutoscaler", {"spec": {"maxReplicas": 20}})
    assert not running.once()["changed"]
    running.edit(hpa=None, podDisruptionBudget={"enabled": False})
    assert list(map(running.get, OPTIONAL)) == [None] * 3


def test_namesakes_that_others_made_are_not_deleted(running):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "edge"}
    for api_version, kind, name, spec in (
        ("networking.k8s.io/v1", "Ingress", "apicast-edge", {"rules": [{"host": "theirs.example.com"}]}),
        ("autoscaling/v2", "HorizontalPodAutoscaler", "edge", {"scaleTargetRef": target, "maxReplicas": 2}),
        ("policy/v1", "PodDisruptionBudget", "apicast-edge", {"selector": {"matchLabels": {"app": "theirs"}}}),
    ):
        metadata = {"name": name, "namespace": running.ns}
        running.api.create({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    running.assert_quiet()
    assert all(map(running.get, OPTIONAL))
    running.patch("APIcast", {"spec": {"hpa": True}})
    assert "HorizontalPodAutoscaler edge was not made for this resource" in running.once()["message"]
    assert "ownerReferences" not in running.get("HorizontalPodAutoscaler")["metadata"]

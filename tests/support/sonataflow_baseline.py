"""Objects as upstream's operator of November 2024 leaves them, written out with no help from the product."""

from __future__ import annotations

from tests.support.sonataflow import PLATFORM

REACTIVE_URL = "quarkus.datasource.reactive.url"
EVENTS = "mp.messaging.outgoing.kogito-job-service-job-status-events-http"
SINK_CHECK = (
    'quarkus.smallrye-health.check."org.kie.kogito.jobs.service.messaging.http.health.knative.'
    'KSinkInjectionHealthCheck".enabled'
)
INJECTED_ENV = [{"name": "K_SINK", "value": "http://broker-ingress/default"}, {"name": "K_CE_OVERRIDES"}]
BUNDLE = {"name": "kne-bundle-volume", "projected": {"sources": [{"configMap": {"name": "bundle"}}]}}
BUNDLE_MOUNT = {"name": "kne-bundle-volume", "mountPath": "/knative-custom-certs", "readOnly": True}


def labels(ns, container):
    name = f"p-{container}"
    standard = {"name": container, "component": name, "part-of": "p", "managed-by": "sonataflow-operator"}
    own = {"app": "p", "app-namespace": ns, "sonataflow.org/service": name}
    return {**own, **{f"app.kubernetes.io/{key}": value for key, value in standard.items()}}


def properties(ns, container, reactive_url=None, *, has_sink=False):
    values = {
        "kogito.service.url": f"http://p-{container}.{ns}",
        "quarkus.devservices.enabled": "false",
        "quarkus.http.host": "0.0.0.0",
        "quarkus.http.port": "8080",
        "quarkus.kogito.devservices.enabled": "false",
    }
    check = 'quarkus.smallrye-health.check."{}".enabled'.format
    if container == "data-index-service":
        values[check("io.quarkus.kafka.client.health.KafkaHealthCheck")] = "false"
    else:
        values[check("org.kie.kogito.jobs.service.management.JobServiceLeaderLivenessHealthCheck")] = "true"
        values[SINK_CHECK] = str(has_sink).lower()
        values["kogito.jobs-service.management.leader-check.expiration-in-seconds"] = "60"
        values["kogito.jobs-service.http.job-status-change-events"] = "true"
        values[f"{EVENTS}.url"] = "${K_SINK}" if has_sink else f"http://p-data-index-service.{ns}/jobs"
        values.update({f"{EVENTS}.connector": "quarkus-http", f"{EVENTS}.method": "POST"} if has_sink else {})
        values.update({REACTIVE_URL: reactive_url} if reactive_url else {})
    return "".join(f"{key} = {value}\n" for key, value in sorted(values.items()))


def _env(is_index, jdbc_url):
    def secret(name, key):
        return {"name": name, "valueFrom": {"secretKeyRef": {"name": "login", "key": key}}}

    def plain(**values):
        return [{"name": name, "value": value} for name, value in values.items()]

    env = plain(KOGITO_DATA_INDEX_QUARKUS_PROFILE="http-events-support") if is_index else []
    if not jdbc_url:
        return env
    env += [secret(f"QUARKUS_DATASOURCE_{a}", f"POSTGRESQL_{b}") for a, b in (("USERNAME", "USER"), ("PASSWORD",) * 2)]
    env += plain(QUARKUS_DATASOURCE_DB_KIND="postgresql", QUARKUS_DATASOURCE_JDBC_URL=jdbc_url)
    env += plain(KOGITO_PERSISTENCE_TYPE="jdbc")
    if is_index:
        return env + plain(QUARKUS_HIBERNATE_ORM_DATABASE_GENERATION="update", QUARKUS_FLYWAY_MIGRATE_AT_START="true")
    return env + plain(QUARKUS_FLYWAY_MIGRATE_AT_START="true", KOGITO_JOBS_SERVICE_LOADJOBERRORSTRATEGY="FAIL_SERVICE")


def template(ns, container, jdbc_url=None):
    is_index = container == "data-index-service"
    timing = {"initialDelaySeconds": 45, "timeoutSeconds": 10, "periodSeconds": 30, "failureThreshold": 4}
    variant = f"{'data-index' if is_index else 'jobs-service'}-{'postgresql' if jdbc_url else 'ephemeral'}"
    main = {
        "name": container,
        "image": f"docker.io/apache/incubator-kie-kogito-{variant}:main",
        "env": _env(is_index, jdbc_url),
        "ports": [{"name": "h2c", "containerPort": 8080}],
        "resources": {
            "requests": {"cpu": "100m", "memory": "1Gi"} if is_index else {"cpu": "250m", "memory": "64Mi"},
            "limits": {"cpu": "200m" if is_index else "500m", "memory": "1Gi"},
        },
        "readinessProbe": {"httpGet": {"path": "/q/health/ready", "port": 8080}, **timing},
        "livenessProbe": {"httpGet": {"path": "/q/health/live", "port": 8080}, **timing},
        "volumeMounts": [{"name": "application-config", "mountPath": "/home/kogito/config"}],
    }
    volumes = [{"name": "application-config", "configMap": {"name": f"p-{container}-props"}}]
    return {"metadata": {"labels": labels(ns, container)}, "spec": {"containers": [main], "volumes": volumes}}


def leave(site, container, pod_template, text, *, recreate=True):
    """Creates one service's objects as upstream's field manager, for a platform that upstream has marked ready."""
    name, platform = f"p-{container}", site.get()
    status = {"cluster": "kubernetes", "info": {"goOS": "linux"}, "conditions": [{"type": "Succeed", "status": "True"}]}
    site.api.patch(PLATFORM, "p", site.ns, {"status": status}, subresource="status", manager="manager")
    owner = {"apiVersion": platform["apiVersion"], "kind": PLATFORM, "name": "p", "uid": platform["metadata"]["uid"]}
    owners = [{**owner, "controller": True, "blockOwnerDeletion": True}]
    metadata = {"name": name, "namespace": site.ns, "labels": labels(site.ns, container), "ownerReferences": owners}
    selector = {"sonataflow.org/service": name}
    strategy = {"type": "Recreate"} if container == "jobs-service" and recreate else {}
    workload = {"replicas": 1, "selector": {"matchLabels": selector}, "strategy": strategy, "template": pod_template}
    ports = [{"name": pod_template["spec"]["containers"][-1]["ports"][0]["name"], "port": 80, "targetPort": 8080}]
    for api_version, kind, body in (
        (
            "v1",
            "ConfigMap",
            {"metadata": {**metadata, "name": f"{name}-props"}, "data": {"application.properties": text}},
        ),
        ("apps/v1", "Deployment", {"metadata": metadata, "spec": workload}),
        ("v1", "Service", {"metadata": metadata, "spec": {"selector": selector, "ports": ports}}),
    ):
        site.api.create({"apiVersion": api_version, "kind": kind, **body}, manager="manager")

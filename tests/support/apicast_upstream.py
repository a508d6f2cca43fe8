"""What the 3scale operator leaves in a cluster, in three of its eras. It shares no code with the product."""

from __future__ import annotations

import hashlib

from tests.support import apicast
from tests.support.apicast import PREFIX, ref
from tests.support.merging import merged

VERSIONS = {"seed": "0.3.0", "0.6": "0.6.0", "today": "0.13.0"}
IMAGE = "registry.example/apicast:running"
LABELS = {"app": "apicast", "threescale_component": "apicast"}
HOME = "/opt/app-root/src"
_MORE_FOR_TODAY = {
    "hpa": True,
    "podDisruptionBudget": {"enabled": True},
    "httpsCertificateSecretRef": ref("tls"),
    "customPolicies": [apicast.policy("My_Stamp", "0.1", "policy")],
    "customEnvironments": [{"secretRef": ref("env")}],
    "serviceConfigurationVersionOverride": {"1": "5", "2": "7"},
    "openTracing": {"enabled": True, "tracingConfigSecretRef": ref("tracing")},
    "openTelemetry": {"enabled": True, "tracingConfigSecretRef": ref("env")},
    "resources": {"limits": {"cpu": "2000m", "memory": "1024Mi"}},
    "tolerations": [{"key": "dedicated", "operator": "Exists"}],
    "noProxy": "",
}


def metering(release):
    return {
        "com.company": "Red_Hat",
        "rht.prod_name": "Red_Hat_Integration",
        "rht.prod_ver": "master" if release == "2.16" else "2021.Q4",
        "rht.comp": "3scale_apicast",
        "rht.comp_ver": release,
        "rht.subcomp": "apicast",
        "rht.subcomp_t": "application",
    }


def digest(data):
    return hashlib.sha256("".join(key + data[key] for key in sorted(data)).encode()).hexdigest()


def probe(path, delay, period):
    timing = {"initialDelaySeconds": delay, "periodSeconds": period, "timeoutSeconds": 5}
    return {"httpGet": {"path": path, "port": 8090, "scheme": "HTTP"}, **timing}


class Install:
    """`objects` may be edited until `create` is called."""

    def __init__(self, gateway, era, *, manager=None, **spec):
        self._gateway, self._era = gateway, era
        self._manager = manager or ("apicast-operator" if era == "seed" else "manager")
        common = {"embeddedConfigurationSecretRef": ref("config"), "logLevel": "info"}
        spec = {
            **common,
            "exposedHost": {"host": "api.example.com"},
            **(_MORE_FOR_TODAY if era == "today" else {}),
            **spec,
        }
        made = gateway.create({PREFIX + "operator-version": VERSIONS[era]}, **spec)
        identity = {key: made[key] for key in ("apiVersion", "kind")}
        self._owners = [{**identity, "name": gateway.name, "uid": made["metadata"]["uid"], "controller": True}]
        self._versions = {name: self._secret(name) for name in sorted(apicast.named_secrets(made["spec"]))}
        self._pod_labels = {"deployment": gateway.workload}
        if era != "seed":
            self._pod_labels |= metering("2.12" if era == "0.6" else "2.16")
        self._selector = self._pod_labels if era == "0.6" else {"deployment": gateway.workload}
        self.container = self._container()
        self.objects = {"Deployment": self._deployment(), "Service": self._service(), "Ingress": self._ingress()}
        self.template = self.objects["Deployment"]["spec"]["template"]
        if era == "today":
            self._add_todays_features()

    def create(self):
        for obj in self.objects.values():
            self._gateway.api.create(obj, manager=self._manager)
        return self

    def _secret(self, name):
        data = {"a.lua": "Return-1", "b.lua": "Return-2"} if name == "env" else None
        stored = self._gateway.api.get("Secret", name, self._gateway.ns)
        stored = stored or self._gateway.add_secret(name, data, watched=self._era == "today")
        if self._era == "seed":
            stored = self._gateway.edit_secret(name, metadata={"ownerReferences": self._owners})
        return stored["metadata"]["resourceVersion"]

    def _object(self, api_version, kind, **body):
        metadata = {"name": self._gateway.workload, "namespace": self._gateway.ns, "labels": LABELS}
        return {
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {**metadata, "ownerReferences": self._owners},
            **body,
        }

    def _container(self):
        ports = {"proxy": 8080, "management": 8090, "metrics": 9421}
        portal = {"secretKeyRef": {"name": "portal", "key": "AdminPortalURL"}}
        return {
            "name": self._gateway.workload,
            "image": IMAGE,
            "imagePullPolicy": "Always",
            "ports": [{"name": name, "containerPort": port, "protocol": "TCP"} for name, port in ports.items()],
            "resources": {"limits": {"cpu": "1", "memory": "128Mi"}, "requests": {"cpu": "500m", "memory": "64Mi"}},
            "livenessProbe": probe("/status/live", 10, 10),
            "readinessProbe": probe("/status/ready", 15, 30),
            "volumeMounts": [
                {
                    "name": "gateway-configuration-volume",
                    "mountPath": "/tmp/gateway-configuration-volume",
                    "readOnly": True,
                }
            ],
            "env": [
                {"name": "THREESCALE_PORTAL_ENDPOINT", "valueFrom": portal},
                {"name": "APICAST_LOG_LEVEL", "value": "info"},
                {"name": "THREESCALE_CONFIG_FILE", "value": "/tmp/gateway-configuration-volume/config.json"},
            ],
        }

    def _deployment(self):
        annotations = {
            "prometheus.io/scrape": "true",
            "prometheus.io/port": "9421",
            PREFIX + "admin-portal-secret-resource-version": self._versions["portal"],
            PREFIX + "gateway-configuration-secret-resource-version": self._versions["config"],
        }
        source = {"secretName": "config", "items": [{"key": "config.json", "path": "config.json"}]}
        pod = {
            "serviceAccountName": "default",
            "containers": [self.container],
            "volumes": [{"name": "gateway-configuration-volume", "secret": source}],
        }
        template = {"metadata": {"labels": self._pod_labels, "annotations": annotations}, "spec": pod}
        spec = {"replicas": 2, "selector": {"matchLabels": self._selector}, "template": template}
        return self._object("apps/v1", "Deployment", spec={**spec, "strategy": {"type": "RollingUpdate"}})

    def _service(self):
        ports = [
            {"name": name, "port": port, "protocol": "TCP", "targetPort": port if self._era == "seed" else name}
            for name, port in (("proxy", 8080), ("management", 8090))
        ]
        return self._object("v1", "Service", spec={"selector": self._selector, "ports": ports})

    def _ingress(self):
        backend = {"service": {"name": self._gateway.workload, "port": {"name": "proxy"}}}
        rule = {
            "host": "api.example.com",
            "http": {"paths": [{"pathType": "ImplementationSpecific", "backend": backend}]},
        }
        return self._object("networking.k8s.io/v1", "Ingress", spec={"rules": [rule]})

    def _add_todays_features(self):
        container, pod, tracing = self.container, self.template["spec"], "tracing-config-jaeger-tracing"
        container["resources"], pod["tolerations"] = _MORE_FOR_TODAY["resources"], _MORE_FOR_TODAY["tolerations"]
        container["ports"].append({"name": "httpsproxy", "containerPort": 8443, "protocol": "TCP"})
        self.objects["Service"]["spec"]["ports"].append(
            {"name": "httpsproxy", "port": 8443, "targetPort": "httpsproxy"}
        )
        # Go walks a map in any order.
        env = {
            "APICAST_SERVICE_2_CONFIGURATION_VERSION": "7",
            "APICAST_SERVICE_1_CONFIGURATION_VERSION": "5",
            "APICAST_HTTPS_PORT": "8443",
            "APICAST_HTTPS_CERTIFICATE": "/var/run/secrets/apicast/tls.crt",
            "APICAST_HTTPS_CERTIFICATE_KEY": "/var/run/secrets/apicast/tls.key",
            "APICAST_ENVIRONMENT": f"{HOME}/custom-environments/env/b.lua:{HOME}/custom-environments/env/a.lua",
            "OPENTRACING_TRACER": "jaeger",
            "OPENTRACING_CONFIG": f"{HOME}/tracing-configs/{tracing}",
            "NO_PROXY": "",
            "OPENTELEMETRY": "1",
            "OPENTELEMETRY_CONFIG": f"{HOME}/otel-configs/a.lua",
        }
        container["env"] += [{"name": name, "value": value} for name, value in env.items()]
        for name, secret, path, extra in (
            ("https-certificates", "tls", "/var/run/secrets/apicast", {}),
            ("policy-01-mystamp", "policy", f"{HOME}/policies/My_Stamp/0.1", {}),
            ("custom-env-env", "env", f"{HOME}/custom-environments/env", {}),
            (tracing, "tracing", f"{HOME}/tracing-configs", {"items": [{"key": "config", "path": tracing}]}),
            ("otel-volume", "env", f"{HOME}/otel-configs", {"optional": False}),
        ):
            pod["volumes"].append({"name": name, "secret": {"secretName": secret, **extra}})
            container["volumeMounts"].append({"name": name, "mountPath": path, "readOnly": name != tracing})
        for key, secret in (
            ("https-cert-secret-resource-version", "tls"),
            ("custompolicy-secret-resource-version-policy", "policy"),
            ("customenv-secret-resource-version-env", "env"),
            ("opentracing-secret-resource-version", "tracing"),
            ("opentelemetry-secret-resource-version", "env"),
        ):
            self.template["metadata"]["annotations"][PREFIX + key] = self._versions[secret]
        self._add_ownerless_objects()

    def _add_ownerless_objects(self):
        gateway = self._gateway
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": gateway.workload}
        digests = {name: digest(gateway.secret_data(name)) for name in self._versions if name != "tls"}
        scaling = {"scaleTargetRef": target, "maxReplicas": 9}
        budget = {"selector": {"matchLabels": self._selector}, "maxUnavailable": 1}
        for obj, metadata in (
            (
                self._object("autoscaling/v2", "HorizontalPodAutoscaler", spec=scaling),
                {"name": gateway.name, "labels": None},
            ),
            (self._object("policy/v1", "PodDisruptionBudget", spec=budget), {}),
            (self._object("v1", "Secret", stringData=digests), {"name": "hashed-secret-data"}),
        ):
            self.objects[obj["kind"]] = merged(obj, {"metadata": {**metadata, "ownerReferences": None}})

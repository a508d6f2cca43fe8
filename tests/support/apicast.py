"""Manifests for APIcast's tests."""

from __future__ import annotations

from tests.support.merging import merged

PREFIX = "apicast.apps.3scale.net/"
WATCHED = {PREFIX + "watched-by": "apicast"}
TOKEN = "Tok3n-7f3a91c2"
PORTAL = {"AdminPortalURL": f"https://{TOKEN}@admin.example.com"}
#: Fit for every reference at once.
ANY_DATA = {
    **PORTAL,
    "config.json": '{"services": [], "key": "Config-5e1d"}',
    "tls.crt": "Certificate-1",
    "tls.key": "Private-Key-90b4",
    "ca-bundle.crt": "Authority-1",
    "init.lua": "return require('Stamp-1')",
    "apicast-policy.json": '{"name": "Stamp"}',
    "config": '{"service_name": "Traced-1"}',
}


def ref(name):
    return {"name": name}


def secret(name, data=None, *, watched=False, ns=None):
    data = data or ANY_DATA
    metadata = {"name": name, "namespace": ns, "labels": WATCHED if watched else None}
    kind = "kubernetes.io/tls" if {"tls.crt", "tls.key"} <= data.keys() else "Opaque"
    return merged({}, {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": kind, "stringData": data})


def resource(ns, name="edge", annotations=None, **spec):
    metadata = {"name": name, "namespace": ns, "annotations": annotations}
    spec = {"adminPortalCredentialsRef": ref("portal"), **spec}
    return merged({}, {"apiVersion": "apps.3scale.net/v1alpha1", "kind": "APIcast", "metadata": metadata, "spec": spec})


def policy(name, version, secret_name):
    return {"name": name, "version": version, "secretRef": ref(secret_name)}


def named_secrets(value):
    """Every name under a key that ends in Ref."""
    if isinstance(value, list):
        return {name for item in value for name in named_secrets(item)}
    if not isinstance(value, dict):
        return set()
    return {item["name"] for key, item in value.items() if key.endswith("Ref")} | named_secrets(list(value.values()))


def with_what_they_name(documents):
    spec = next(doc["spec"] for doc in documents if doc["kind"] == "APIcast")
    given = {doc["metadata"]["name"] for doc in documents if doc["kind"] == "Secret"}
    added = [secret(name) for name in sorted(named_secrets(spec) - given)]
    if name := spec.get("priorityClassName"):
        added.append({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": ref(name), "value": 1})
    return [*added, *documents]


#: By field: its variable, and two values with what each becomes.
VARIABLES = {
    "deploymentEnvironment": ("THREESCALE_DEPLOYMENT_ENV", ("staging", "staging"), ("", "")),
    "dnsResolverAddress": ("RESOLVER", ("192.0.2.1", "192.0.2.1"), ("192.0.2.2:53", "192.0.2.2:53")),
    "enabledServices": ("APICAST_SERVICES_LIST", (["7", "3"], "7,3"), (["1"], "1")),
    "configurationLoadMode": ("APICAST_CONFIGURATION_LOADER", ("boot", "boot"), ("lazy", "lazy")),
    "logLevel": ("APICAST_LOG_LEVEL", ("info", "info"), ("emerg", "emerg")),
    "pathRoutingEnabled": ("APICAST_PATH_ROUTING", (True, "true"), (False, "false")),
    "responseCodesIncluded": ("APICAST_RESPONSE_CODES", (False, "false"), (True, "true")),
    "cacheConfigurationSeconds": ("APICAST_CONFIGURATION_CACHE", (0, "0"), (-1, "-1")),
    "managementAPIScope": ("APICAST_MANAGEMENT_API", ("status", "status"), ("debug", "debug")),
    "openSSLPeerVerificationEnabled": ("OPENSSL_VERIFY", (True, "true"), (False, "false")),
    "upstreamRetryCases": ("APICAST_UPSTREAM_RETRY_CASES", ("off", "off"), ("http_429", "http_429")),
    "cacheMaxTime": ("APICAST_CACHE_MAX_TIME", ("1m", "1m"), ("2h", "2h")),
    "cacheStatusCodes": ("APICAST_CACHE_STATUS_CODES", ("200 302", "200 302"), ("200", "200")),
    "serviceCacheSize": ("APICAST_SERVICE_CACHE_SIZE", (1000, "1000"), (0, "0")),
    "oidcLogLevel": ("APICAST_OIDC_LOG_LEVEL", ("warn", "warn"), ("debug", "debug")),
    "loadServicesWhenNeeded": ("APICAST_LOAD_SERVICES_WHEN_NEEDED", (True, "true"), (False, "false")),
    "servicesFilterByURL": ("APICAST_SERVICES_FILTER_BY_URL", (r"^.*\.a$", r"^.*\.a$"), ("b", "b")),
    "httpsPort": ("APICAST_HTTPS_PORT", (8443, "8443"), (9443, "9443")),
    "httpsVerifyDepth": ("APICAST_HTTPS_VERIFY_DEPTH", (0, "0"), (3, "3")),
    "workers": ("APICAST_WORKERS", (1, "1"), (4, "4")),
    "timezone": ("TZ", ("UTC", "UTC"), ("Asia/Tokyo", "Asia/Tokyo")),
    "extendedMetrics": ("APICAST_EXTENDED_METRICS", (True, "true"), (False, "false")),
    "allProxy": ("ALL_PROXY", ("http://a.example", "http://a.example"), ("b.example:1", "b.example:1")),
    "httpProxy": ("HTTP_PROXY", ("http://c.example", "http://c.example"), ("d.example:1", "d.example:1")),
    "httpsProxy": ("HTTPS_PROXY", ("http://e.example", "http://e.example"), ("f.example:1", "f.example:1")),
    "noProxy": ("NO_PROXY", ("", ""), ("g.example,h.example", "g.example,h.example")),
}


def values(which):
    """The spec with the first or the second value of each."""
    return {field: row[which][0] for field, row in VARIABLES.items()}


def variables(which):
    return {row[0]: row[which][1] for row in VARIABLES.values()}


AFFINITY = {
    "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "example.com/rack"}]}
}
SPREAD = {"maxSkew": 1, "topologyKey": "example.com/zone", "whenUnsatisfiable": "ScheduleAnyway"}

"""The alert rules in a real Prometheus, which scrapes made-up operators on loopback."""

from __future__ import annotations

import itertools
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from tests.lab import tools
from tests.lab.ports import LOOPBACK, free_port
from tests.lab.process import Process
from tests.support.install import NAME, kustomized

# By the operator's namespace. COUNT grows with each scrape.
PAGES = {
    "sound": """
        leader_election_master_status 1
        steward_watch_current{watch="secrets"} 0
        steward_watch_current{watch="configmaps"} 1
        controller_runtime_reconcile_errors_total{controller="calm"} 7
        controller_runtime_reconcile_errors_total{controller="failing"} COUNT
        steward_resource_ready{kind="Rabbitmq",namespace="shop",name="fine"} 1
        steward_resource_stalled{kind="Rabbitmq",namespace="shop",name="fine"} 0
        steward_resource_ready{kind="Rabbitmq",namespace="shop",name="slow"} 0
        steward_resource_stalled{kind="Rabbitmq",namespace="shop",name="slow"} 0
        steward_resource_ready{kind="Rabbitmq",namespace="shop",name="stuck"} 0
        steward_resource_stalled{kind="Rabbitmq",namespace="shop",name="stuck"} 1
    """,
    "leaderless": "leader_election_master_status 0\n",
    "broken": "this is no metric\n",
}
EXPECTED = {
    ("StewardResourceStalled", "shop", "stuck"),
    ("StewardResourceNotReady", "shop", "slow"),
    ("StewardOperatorDown", "leaderless", None),
    ("StewardOperatorDown", "broken", None),
    ("StewardWatchDown", "sound", None),
    ("StewardReconcileErrors", "sound", "failing"),
}


@contextmanager
def operators():
    count = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            lines = PAGES[self.path.strip("/")].replace("COUNT", str(next(count))).strip().splitlines()
            self.send_response(200)
            self.end_headers()
            self.wfile.write("".join(line.strip() + "\n" for line in lines).encode())

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


def active_alerts(address):
    try:
        response = urllib3.request("GET", f"http://{address}/api/v1/alerts", retries=False)
    except urllib3.exceptions.HTTPError:
        return set()
    found = [alert["labels"] for alert in response.json()["data"]["alerts"]] if response.status == 200 else []
    return {(item["alertname"], item.get("namespace"), item.get("name", item.get("controller"))) for item in found}


def test_each_alert_picks_out_its_case_and_no_other(tmp_path, request):
    (rule,) = [obj for obj in kustomized("config/prometheus") if obj["kind"] == "PrometheusRule"]
    (tmp_path / "rules.json").write_text(json.dumps(rule["spec"]))
    address = f"{LOOPBACK}:{free_port()}"
    with operators() as target:
        targets = [{"targets": [target], "labels": {"namespace": ns, "__metrics_path__": f"/{ns}"}} for ns in PAGES]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [{"job_name": NAME, "honor_labels": True, "static_configs": targets}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        command = [tools.program("prometheus", "prometheus"), f"--web.listen-address={address}"]
        prometheus = Process(command, tmp_path / "prometheus.log")
        request.addfinalizer(prometheus.kill)
        prometheus.wait_for(lambda: active_alerts(address) == EXPECTED, 120, f"exactly these alerts: {EXPECTED}")

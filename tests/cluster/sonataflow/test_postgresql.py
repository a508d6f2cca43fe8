"""The URLs that we generate, in the hands of the real drivers and a real server."""

from __future__ import annotations

import json

import pytest

from tests.lab import kubelet, maven, postgresql
from tests.support.skipping import skipping
from tests.support.sonataflow import BOTH, database
from tests.support.sonataflow_baseline import REACTIVE_URL
from tests.support.sonataflow_site import INDEX, JOBS, Offer, restarts

_JDBC_URL = "QUARKUS_DATASOURCE_JDBC_URL"
_ODD_DATABASE, _ODD_SCHEMA = "a b&c?d+é", "x&sslmode=require#é"


@pytest.fixture
def server():
    with skipping("PostgreSQL and its drivers"):
        maven.java()
        postgresql.class_path()
    with postgresql.PostgreSQL() as running:
        for name in ("sonataflow", _ODD_DATABASE):
            running.sql(f'create database "{name}"')
            running.sql("".join(f'create schema "{each}";' for each in (INDEX, JOBS, "shared-1", _ODD_SCHEMA)), name)
        yield running


def test_real_drivers_land_in_the_right_schema(site, server):
    place, url = {"name": "db", "port": server.port}, f"jdbc:postgresql://db:{server.port}/sonataflow"
    targets = []

    def note_urls():
        site.once()
        targets.extend([site.env(INDEX)[_JDBC_URL], site.env(JOBS)[_JDBC_URL], site.text(JOBS)])

    site.create(services=BOTH, persistence=database(serviceRef=place))
    note_urls()
    for query in ("?connectTimeout=60&currentSchema=shared-1&sslmode=disable", "", "?sslmode=require"):
        site.edit(persistence=database(serviceRef=None, jdbcUrl=url + query))
        note_urls()
    odd = {**place, "namespace": "data", "databaseName": _ODD_DATABASE, "databaseSchema": _ODD_SCHEMA}
    site.edit_service("dataIndex", persistence=database(jdbcUrl=f"{url}?currentSchema={INDEX}"))
    site.edit_service("jobService", persistence=database(serviceRef=odd))
    note_urls()

    landed = server.connect_with_drivers(targets, ("db", f"db.{site.ns}", "db.data"))
    assert landed[:3] == [f"sonataflow/{name}" for name in (INDEX, JOBS, JOBS)]
    assert landed[3:9] == ["sonataflow/shared-1"] * 3 + ["sonataflow/public"] * 3
    assert all("SSL" in line for line in landed[9:12]), "both drivers must insist on the TLS that this server lacks"
    assert landed[12:] == [f"sonataflow/{INDEX}"] + [f"{_ODD_DATABASE}/{_ODD_SCHEMA}"] * 2


def test_another_database_moves_both_urls_with_one_restart_and_spares_the_users_properties(site):
    def revisions():
        kubelet.settle(site.api, site.ns)
        return len(site.api.list("ReplicaSet", site.ns, selector=f"sonataflow.org/service={JOBS}"))

    site.start(services=BOTH, persistence=database(serviceRef={"name": "old"}))
    own = '# Ours, with a reason\nquarkus.log.category."a".level : ${LEVEL:INFO} é\n'
    site.set_text(JOBS, site.text(JOBS).replace("= 60", "= 90").replace("= 8080", "= 1") + own)
    site.api.patch("ConfigMap", f"{JOBS}-props", site.ns, {"data": {"other": "kept"}})
    assert restarts(site.once()) == {JOBS: ["properties"]}
    site.set_text(JOBS, "# A comment alone\n" + site.text(JOBS))
    assert restarts(site.once()) == {}
    before, earlier = site.properties(JOBS), revisions()
    assert (before["quarkus.http.port"], "90" in before.values()) == ("8080", True)

    result = site.edit(persistence=database(serviceRef={"name": "new"})).once()
    assert restarts(result) == {INDEX: ["persistence"], JOBS: ["persistence", "properties"]}
    assert restarts(site.once()) == {}
    assert revisions() == earlier + 1
    url = f"postgresql://new.{site.ns}:5432/sonataflow?{{}}={JOBS}".format
    assert site.env(JOBS)[_JDBC_URL] == "jdbc:" + url("currentSchema")
    assert site.properties(JOBS) == {**before, REACTIVE_URL: url("search_path")}
    assert own in site.text(JOBS)
    assert site.get("ConfigMap", f"{JOBS}-props")["data"]["other"] == "kept"

    site.set_text(JOBS, site.text(JOBS).replace("//new.", "//mine."))
    site.edit(persistence=database(serviceRef={"name": "third"})).once()
    assert "//mine." in site.properties(JOBS)[REACTIVE_URL]
    assert f"overrules the platform in {REACTIVE_URL}" in site.warnings()


def test_credentials_in_a_url_are_in_no_output(site):
    urls = (
        "jdbc:postgresql://admin7:husha@db/flows?ssl=true&password=hushb&hushc=x",
        "jdbc:postgresql://admin7:hushd/x@db/flows",
        "jdbc:postgresql://db/flows?user=admin7&password=hushe",
    )
    site.create(services=BOTH)
    results = [site.edit(persistence=database(jdbcUrl=url)).once(diff=True) for url in urls]
    shown = json.dumps([results, site.api.list("Event", site.ns)])
    assert [word for word in ("admin7", "hush") if word in shown] == []
    assert "spec.persistence.postgresql.jdbcUrl: must be like" in results[1]["message"]
    assert "the parameters user, password" in site.warnings()
    assert site.env(INDEX)[_JDBC_URL] == urls[2]


def test_values_that_are_named_like_credentials_are_in_no_diff(site, new_site):
    def pairs(name, word):
        return [{"name": name, "value": f"hush{word}"}]

    def template(name):
        sidecar = {"name": "proxy", "image": "proxy:1", "env": pairs(f"{name}_TOKEN", "a")}
        return {"container": {"env": pairs(f"{name}_PASSWORD", "b")}, "containers": [sidecar]}

    new_site().start(
        properties={"flow": pairs("client.secret", "c")}, persistence=database(jdbcUrl="mysql://u:hush1@d")
    )
    site.create(services={"dataIndex": {"podTemplate": template("OLD")}}, properties={"flow": pairs("a.password", "d")})
    results = [site.once(diff=True), Offer(site).once(diff=True)]
    results.append(site.edit_service("dataIndex", podTemplate=template("NEW")).once(diff=True))
    results.append(site.edit(services=None).once(diff=True))
    assert "OLD_PASSWORD" in json.dumps(results[2]["diff"])
    assert [number for number, result in enumerate(results) if "hush" in json.dumps(result)] == []

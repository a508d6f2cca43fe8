"""Small apps with the ports and state that each must be found to have."""

from __future__ import annotations

from dataclasses import dataclass

import yaml

from tests.unit.siddhi import corpus


@dataclass(frozen=True)
class Case:
    body: str
    stateful: bool
    ports: tuple[int, ...] = ()
    runner: str = ""

    @property
    def text(self):
        return f"@App:name('Case') define stream S (a int, s string); define stream R (a int); {self.body}"

    def parts(self, **options):
        return corpus.plan(self.text, runner=yaml.safe_load(self.runner), **options).parts


def source(options, side="source"):
    return f"@{side}({options}, @map(type='json')) define stream Inlet (a int);"


def select(expression):
    return f"from S select {expression} as x insert into T"


def _extension(name, properties):
    return f"extensions: [{{extension: {{namespace: source, name: {name}, properties: {{{properties}}}}}}}]"


_URL = "receiver.url='http://0.0.0.0:8081/in'"
_NATS = "type='nats', cluster.id='c', destination='d', bootstrap.servers='nats://127.0.0.1:1'"
_REF = "refs: [{ref: {name: in, type: http, properties: {receiver.url: 'http://0.0.0.0:7001/in'}}}]"
_AGGREGATES = ("sum", "avg", "count", "distinctCount", "min", "max", "minForever", "maxForever", "stdDev")

#: Siddhi's engine confirms each of these.
CONFIRMED = (
    Case(source(f"type='http', {_URL}") + "from Inlet select sum(a) as a insert into T", True, (8081,)),
    Case(source(f"TYPE='http', {_URL}") + source("type='tcp'").replace("Inlet", "Other"), False, (8081, 9892)),
    Case(source(f"type='http-service', source.id='i', {_URL}"), False, (8081,)),
    Case(source(f"type='http-request', source.id='i', {_URL}"), False, (8081,)),
    Case(source("type='http'") + "from Inlet#window.length(1) insert into T", True, (8280,)),
    Case(source("type='tcp'") + "from Inlet#window.length(1) insert into T", True, (9892,)),
    Case(source("type='http'"), False, (8243,), _extension("http", "defaultScheme: https")),
    Case(source("type='http'"), False, (7002,), _extension("http", "defaultHttpPort: '7002'")),
    Case(source("type='tcp'"), False, (7003,), _extension("tcp", "port: '7003'")),
    Case(source("ref='in'") + "from Inlet#window.length(1) insert into T", True, (7001,), _REF),
    Case(source(f"ref='in', {_URL}"), False, (8081,), _REF),
    Case(source("type='inMemory', topic='t'") + "from Inlet insert into T", False),
    Case(source("type='http-call-response', sink.id='i'"), False),
    Case(source(_NATS), True),
    Case(source(_NATS, "sink"), False),
    Case(source("type='http', publisher.url='http://127.0.0.1:1/'", "sink"), False),
    Case(source("type='tcp', url='tcp://127.0.0.1:1/a'", "sink"), False),
    Case(source("type='log'", "sink"), False),
    *(Case(select(f"{name}(a)"), True) for name in _AGGREGATES),
    *(Case(select(each), True) for each in ("and(a > 1)", "or(a > 1)", "unionSet(createSet(a))")),
    *(Case(select(each), True) for each in ("str:groupConcat(s)", "math:percentile(a, 97.0)", "list:collect(a)")),
    Case(select("regex:matches('a', s)"), True),
    *(Case(select(each), False) for each in ("maximum(a, 1)", "UUID()", "convert(a, 'long')", "instanceOfLong(a)")),
    *(Case(select(each), False) for each in ("str:upper(s)", "math:abs(a)", "list:create(a)", "(a > 1) and (a < 3)")),
    Case("from S#str:tokenize(s, ',') insert into T", True),
    Case("from S#list:tokenize(list:create(a)) insert into T", False),
    Case("from S[s == '#window.time(1) sum(a)']#log() /* join */ insert into T", False),
    Case("from S select a as sum group by a order by sum limit 1 insert into T", False),
    Case("define trigger Tick at every 1 sec; from Tick insert into T", False),
    Case("partition with (a of S) begin from S insert into #I; from #I insert into T end", False),
    Case("partition with (a > 1 as 'big' of S) begin from S select count() as n insert into T end", True),
    Case("define window W (a int) length(1)", True),
    Case("define table T (a int)", True),
    Case("define aggregation G from S select sum(a) as n aggregate every sec", True),
    Case("from S join R select s insert into T", True),
    Case("from e=S -> R select e.a insert into T", True),
    Case("from e=S, R select e.a insert into T", True),
    Case("from every e=S select e.a insert into T", True),
    Case("from S output every 2 events insert into T", True),
    Case("from S output snapshot every 1 sec insert into T", True),
)

#: Maven Central lacks these extensions, or they are nobody's.
UNCONFIRMED = (
    *(Case(source(f"type='{kind}', {_URL}"), False, (8081,)) for kind in ("grpc", "GRPC-Service")),
    *(Case(source(f"type='{kind}', {_URL}"), True) for kind in ("kafka", "kafkaMultiDC", "file", "cdc", "prometheus")),
    *(Case(source(f"type='{kind}'"), False) for kind in ("jms", "email", "rabbitmq", "grpc-call-response")),
    *(Case(source(f"type='{kind}', {_URL}", "sink"), True) for kind in ("kafka", "kafkaMultiDC", "prometheus")),
    Case(source("type='mine', receiver.url='ws://user:1@[::]:7004'"), True, (7004,)),
    Case(source("type='mine'"), True),
    Case(source("ref='in-the-image'"), True),
    Case(source("type='mine'", "sink"), False),
    Case(source("ref='in'"), False, (7001,), f"siddhi: {{{_REF}}}"),
    Case(source("type='tcp'"), False, (9892,), "{refs: 7, extensions: [3, {extension: []}], siddhi: x}"),
    Case("@store(type='rdbms') define table T (a int); from R insert into T", False),
    Case("define function f[js] return int { sum(1); };" + select("f(a)"), False),
    *(Case(select(each), True) for each in ("my:f(a)", "f(a)", "json:group(s)", "map:merge(s)")),
    *(Case(select(each), False) for each in ("time:date(s)", "json:toString(s)", "unitconversion:kmTom(a)")),
    Case("from S#reorder:kslack(a) insert into T", True),
)

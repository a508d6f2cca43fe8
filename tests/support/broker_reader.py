"""Runs a RabbitMQ release's own configuration reader and schema, which takes far less time than a boot."""

from __future__ import annotations

import base64
import os
import subprocess
import zipfile

from tests.lab import tools

_PROGRAM = """
logger:set_primary_config(level, none),
Schema = cuttlefish_schema:files([os:getenv("SCHEMA")]),
Key = list_to_atom(os:getenv("KEY")),
Read = fun(File) ->
    Config = cuttlefish_generator:map(Schema, cuttlefish_conf:files([File])),
    case proplists:get_value(Key, proplists:get_value(rabbit, Config)) of
        {absolute, Size} ->
            {ok, Bytes} = rabbit_resource_monitor_misc:parse_information_unit(Size),
            integer_to_binary(Bytes);
        Text when is_binary(Text) -> Text
    end
end,
[io:format("@~s~n", [try base64:encode(Read(File)) catch _:_ -> "!" end]) || File <- filelib:wildcard("*.conf")],
halt().
"""


def read(version, key, texts, folder):
    """For each rabbitmq.conf, the bytes that the broker gets for `key`, or None if it gets nothing usable."""
    prefix = tools.require(f"rabbitmq-{version}")
    libraries = prefix / "lib" / "rabbitmq" / "plugins"
    if archives := [path for path in libraries.glob("*.ez") if not path.name.startswith("rabbitmq_")]:
        libraries = folder / "libraries"
        for archive in archives:
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(libraries)
    schema, *_others = *libraries.glob("rabbit-*/priv/schema/rabbit.schema"), *prefix.rglob("rabbit.schema")
    for number, text in enumerate(texts):
        (folder / f"{number:05}.conf").write_text(text, encoding="utf-8")
    settings = {"ERL_LIBS": str(libraries), "SCHEMA": str(schema), "KEY": key, "ERL_CRASH_DUMP_SECONDS": "0"}
    output = subprocess.run(
        [prefix / "bin" / "erl", "-noshell", "+S", "1", "-eval", _PROGRAM],
        cwd=folder,
        env={**os.environ, **settings},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
        check=True,
    ).stdout
    found = [None if line == b"@!" else base64.b64decode(line[1:]) for line in output.split(b"\n") if line[:1] == b"@"]
    assert len(found) == len(texts), output
    return found

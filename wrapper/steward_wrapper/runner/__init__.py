"""Our `ansible-runner`, which the runtime finds first on its PATH. It starts for every run, so it imports little."""

from __future__ import annotations

#: Where the runtime keeps a folder for each resource: <group>/<version>/<kind>/<namespace>/<name>.
RUNTIME_FOLDER = "/tmp/ansible-operator/runner"
#: The runtime's socket for the events of a run, by the run's ident.
EVENTS_SOCKET = "/tmp/ansibleoperator-{}"
#: The settings of ansible-runner that hold that socket's path, for our event sender and for the stock image's.
EVENTS_SETTING = "steward_events_url"
STOCK_EVENTS_SETTING = "runner_http_url"

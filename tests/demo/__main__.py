"""`make demo`: each kind's sample, reconciled in a throw-away cluster."""

from __future__ import annotations

import sys

from tests.demo import apicast, milvus, rabbitmq, siddhi, sonataflow
from tests.demo.stage import DemoError, Stage
from tests.lab.control_plane import ControlPlane
from tests.lab.errors import LabError

SCENES = (rabbitmq.play, milvus.play, apicast.play, sonataflow.play, siddhi.play)


def main() -> int:
    try:
        Stage.heading("Starting etcd, kube-apiserver and kube-controller-manager on loopback")
        with ControlPlane() as cluster:
            for scene in SCENES:
                scene(Stage(cluster))
    except (DemoError, LabError) as error:
        print(f"\nThe demo failed: {error}", file=sys.stderr)
        return 1
    Stage.heading("Done. The cluster and all that ran beside it are gone; your own kubeconfig was never read")
    return 0


if __name__ == "__main__":
    sys.exit(main())

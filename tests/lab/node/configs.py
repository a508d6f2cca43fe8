"""The configuration files of the node's daemons."""

from __future__ import annotations

import json
from pathlib import Path

from tests.lab.node import images
from tests.lab.node.requirements import CNI_PLUGINS
from tests.lab.node.sandbox import BRIDGE, NODE_ADDRESS, POD_RANGE


def containerd(folder: Path) -> str:
    return f"""\
version = 2

[plugins."io.containerd.internal.v1.opt"]
path = "/var/lib/containerd-opt"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{images.SANDBOX}"
# Lowering a score needs CAP_SYS_RESOURCE, which root in a container may lack.
restrict_oom_score_adj = true
disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{CNI_PLUGINS}"
conf_dir = "{folder}"
"""


def network() -> str:
    bridge = {
        "type": "bridge",
        "bridge": BRIDGE,
        "isGateway": True,
        # Lets a pod reach itself through its Service.
        "hairpinMode": True,
        "ipam": {"type": "host-local", "subnet": POD_RANGE, "gateway": NODE_ADDRESS, "routes": [{"dst": "0.0.0.0/0"}]},
    }
    return json.dumps({"cniVersion": "0.4.0", "name": "lab", "plugins": [bridge]})


def kubelet() -> str:
    return json.dumps(
        {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            # Only the sandbox can reach its port.
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
            "clusterDNS": [NODE_ADDRESS],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "volumePluginDir": "/var/lib/kubelet/volume-plugins",
            # The machine is not the kubelet's to manage.
            "cgroupDriver": "cgroupfs",
            "cgroupsPerQOS": False,
            "enforceNodeAllocatable": [],
            "failSwapOn": False,
            "localStorageCapacityIsolation": False,
            "oomScoreAdj": 0,
            "featureGates": {"KubeletInUserNamespace": True},
            "evictionHard": {"memory.available": "0%"},
            # A collected image could not be pulled again.
            "imageGCHighThresholdPercent": 100,
            # These shorten the wait for a ready node and for a changed ConfigMap to reach a pod.
            "nodeStatusUpdateFrequency": "2s",
            "syncFrequency": "10s",
        }
    )


def coredns(kubeconfig: Path) -> str:
    return f"""\
cluster.local in-addr.arpa {{
    bind {NODE_ADDRESS}
    errors
    kubernetes cluster.local in-addr.arpa {{
        kubeconfig {kubeconfig} lab
        pods insecure
    }}
}}
# No other name exists, and saying so at once keeps clients from hanging.
. {{
    bind {NODE_ADDRESS}
    template ANY ANY {{
        rcode NXDOMAIN
    }}
}}
"""

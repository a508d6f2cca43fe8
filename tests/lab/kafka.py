"""A real Kafka from its makers' jars, for logins and TLS, which librdkafka's mock broker lacks."""

from __future__ import annotations

from contextlib import ExitStack

from cryptography.hazmat.primitives import serialization

from tests.lab import maven, pki
from tests.lab.lifetime import Managed
from tests.lab.ports import LOOPBACK, free_port
from tests.lab.process import Process, run, scratch

USER, PASSWORD = "milvus", "Kafka-Pw-1"
_JARS = ("org.apache.kafka:kafka_2.13:3.9.1", "org.slf4j:slf4j-simple:1.7.36")
_SECURITY = "org.apache.kafka.common.security"


class Kafka(Managed):
    """`plain` takes SASL_PLAINTEXT and `secure` SASL_SSL under the authority `ca`, by PLAIN or SCRAM-SHA-512."""

    def _open(self, stack: ExitStack) -> None:
        java = [maven.java(), "-Xmx400m", "-XX:TieredStopAtLevel=1", "-cp", maven.class_path("kafka", _JARS)]
        folder = stack.enter_context(scratch("kafka"))
        self.plain, self.secure, controller = (f"{LOOPBACK}:{free_port()}" for dummy in range(3))
        pki.write(folder, [LOOPBACK])
        self.ca = (folder / "ca.crt").read_text()
        key = serialization.load_pem_private_key((folder / "server.key").read_bytes(), None)
        pkcs8 = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / "keystore.pem").write_bytes(pkcs8 + (folder / "server.crt").read_bytes())
        served = f"SASL_PLAINTEXT://{self.plain},SASL_SSL://{self.secure}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{served},CONTROLLER://{controller}",
            "advertised.listeners": served,
            "listener.security.protocol.map": "SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "SASL_PLAINTEXT",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "keystore.pem",
            "log.dirs": folder / "data",
            "log.cleaner.enable": "false",
        }
        users = f'username="{USER}" password="{PASSWORD}" user_{USER}="{PASSWORD}"'
        for prefix in ("listener.name.sasl_plaintext", "listener.name.sasl_ssl"):
            settings[f"{prefix}.plain.sasl.jaas.config"] = f"{_SECURITY}.plain.PlainLoginModule required {users};"
            settings[f"{prefix}.scram-sha-512.sasl.jaas.config"] = f"{_SECURITY}.scram.ScramLoginModule required;"
        config = folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        scram = f"--add-scram=SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        run([*java, "kafka.tools.StorageTool", "format", "-t", "bGFiLWthZmthLWNsdXN0ZQ", "-c", config, scram])
        process = Process([*java, "kafka.Kafka", config], folder / "kafka.log")
        stack.callback(process.kill)
        process.wait_for(lambda: "Kafka Server started" in process.log.read_text(), 240, "Kafka")

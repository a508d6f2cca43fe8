"""A throw-away certificate authority, so that clients verify the API server as they would a real one."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_AUTHORITY = "steward-lab-ca"
_NAMES = ("localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc")


def write(folder: Path, addresses: Iterable[str]) -> None:
    """Write ca.crt, server.crt and server.key for `addresses`, and tokens.key to sign service account tokens."""
    ca_key, server_key, tokens_key = (ec.generate_private_key(ec.SECP256R1()) for dummy in range(3))
    signing_only = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=True,
        crl_sign=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    names: list[x509.GeneralName] = [x509.DNSName(name) for name in (*_NAMES, "kubernetes.default.svc.cluster.local")]
    names += [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
    certificates = {
        "ca.crt": _certificate(_AUTHORITY, ca_key, ca_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(signing_only, critical=True),
        "server.crt": _certificate("kube-apiserver", server_key, ca_key)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False),
    }
    pem = serialization.Encoding.PEM
    for name, certificate in certificates.items():
        (folder / name).write_bytes(certificate.sign(ca_key, hashes.SHA256()).public_bytes(pem))
    for name, key in (("server.key", server_key), ("tokens.key", tokens_key)):
        (folder / name).write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        )


def _certificate(
    name: str, key: ec.EllipticCurvePrivateKey, issuer: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]))
        .issuer_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, _AUTHORITY)]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=30))
        # From 3.13 on, Python refuses a chain that has no key identifiers.
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer.public_key()), critical=False)
    )

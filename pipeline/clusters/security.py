"""What keeps other users out of a cluster: whoever gets in can run code as its owner."""

import datetime
import tempfile

from distributed import Security

READ_ONLY_ROUTES = {
    # The dashboard has no log-in, so it gets no route that acts, such as Dask's API or its proxy.
    "distributed.scheduler.http.routes": [
        "distributed.http.scheduler.info",
        "distributed.http.scheduler.json",
        "distributed.http.scheduler.prometheus",
        "distributed.http.health",
        "distributed.http.statics",
    ],
}


def new_keys() -> tuple[str, str]:
    """A self-signed certificate and its private key, in PEM.

    `Security.temporary` makes an RSA key, which can take tenths of a second, and a certificate that
    a node rejects if its clock is behind ours.
    """
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "puzzle-sweep")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        # The key is of use only while the command runs, so the dates need not limit it.
        not_valid_before=datetime.datetime(2000, 1, 1),
        not_valid_after=datetime.datetime(9999, 1, 1),
    ).sign(key, SHA256())
    return (
        certificate.public_bytes(Encoding.PEM).decode(),
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    )


def mutual_tls(certificate: str, key: str) -> Security:
    """Both ends of each connection must hold this key, whatever Dask's configuration says."""
    roles = ("client", "scheduler", "worker")
    return Security(
        require_encryption=True,
        tls_ca_file=certificate,
        **{f"tls_{role}_cert": certificate for role in roles},
        **{f"tls_{role}_key": key for role in roles},
        **dict.fromkeys(("tls_ciphers", "tls_min_version", "tls_max_version")),
    )


def private_scratch() -> tempfile.TemporaryDirectory[str]:
    """For `local_directory`, which Dask puts first on `sys.path`.

    Its default is inside /tmp/dask-scratch-space, which belongs to whoever made it first.
    """
    return tempfile.TemporaryDirectory(prefix="sweep-", ignore_cleanup_errors=True)

"""The server's certificate: the installer's, or else one that it signs itself."""

import socket
import ssl
from datetime import UTC, datetime
from pathlib import Path

from edge.errors import FlamewatchError
from edge.files import write_whole
from edge.web.settings import WebSettings

FILE_NAME = "console.pem"


def server_context(settings: WebSettings, state_dir: Path) -> ssl.SSLContext:
    certificate = settings.cert_file or state_dir / FILE_NAME
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        if not (settings.cert_file or certificate.exists()):
            write_whole(certificate, _self_signed(settings))
        context.load_cert_chain(certificate, settings.key_file, password="")  # never prompt for one
    except OSError as error:
        why = (
            "it needs a PEM certificate and its unencrypted key" if isinstance(error, ssl.SSLError) else None
        )
        raise FlamewatchError(f"cannot use {certificate}: {why or error.strerror}") from None
    return context


def _self_signed(settings: WebSettings) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Flamewatch")])
    host = socket.gethostname().encode("ascii", "ignore").decode()
    names = [x509.DNSName(host), x509.DNSName("localhost"), x509.IPAddress(settings.host)]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        # The board's clock may be wrong, and nobody will be there to renew it.
        .not_valid_before(datetime(2020, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2099, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)

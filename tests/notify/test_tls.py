import shutil
import socket
import ssl
import subprocess

import pytest

from edge.notify.channel import trusted

RECIPE = """
req -new -x509 -days 2 -extensions v3_ca -keyout ca.key -out ca.crt -nodes -subj /CN=authority
genrsa -out server.key 2048
req -out server.csr -key server.key -new -subj /CN=localhost
x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 2
"""


def test_an_authority_made_by_mosquittos_recipe_is_trusted_on_every_python(mosquitto, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    for line in RECIPE.strip().splitlines():
        subprocess.run(["openssl", *line.split()], cwd=tmp_path, check=True, capture_output=True)
    broker = mosquitto(
        "allow_anonymous true", f"certfile {tmp_path}/server.crt", f"keyfile {tmp_path}/server.key"
    )
    default = ssl.create_default_context

    def as_from_python_3_13(**arguments):
        context = default(**arguments)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def connect(ca_file, name):
        with socket.create_connection(("127.0.0.1", broker.port), 10) as link:
            trusted(ca_file).wrap_socket(link, server_hostname=name).close()

    monkeypatch.setattr(ssl, "create_default_context", as_from_python_3_13)
    connect(tmp_path / "ca.crt", "localhost")
    for ca_file, name in ((None, "localhost"), (tmp_path / "ca.crt", "another")):
        with pytest.raises(ssl.SSLCertVerificationError):
            connect(ca_file, name)

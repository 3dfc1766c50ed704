"""Our drivers and our simulator, each against someone else's implementation."""

import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from edge.cli import build_app
from edge.ptz.clock import RealClock
from edge.ptz.errors import LoginRefused
from edge.ptz.geometry import Pose
from edge.ptz.heads.connect import make_head
from edge.ptz.heads.discovery import read_matches
from edge.ptz.protocols.pelco import Opcode, Pelco, hundredths
from edge.ptz.protocols.visca import Envelope, Visca
from edge.ptz.settings import PtzSettings
from hw_sim.head import SimHead
from hw_sim.pelco import PelcoReceiver
from hw_sim.visca import ViscaOverIp

PASSWORD = "p@ss:/#?%&<1"


class Tap:
    """Stands in for a client's port or socket, leads to a simulated device, and keeps what was sent."""

    is_open = True

    def __init__(self, hear):
        self.hear, self.sent, self.waiting, self.t = hear, [], [], 0

    def write(self, data, *address):
        self.sent.append(bytes(data))
        self.t += 10  # every move has ended by the next message
        self.waiting = self.hear(bytes(data), self.t)

    def read(self, size):
        if not self.waiting:
            raise TimeoutError
        return self.waiting.pop(0)

    sendto, recv = write, read
    bind = settimeout = setsockopt = reset_input_buffer = lambda *_: None

    def getsockname(self):
        return "", 0


def test_pelco_d_against_pyptzcontroller():
    library = pytest.importorskip("ptz_control_lib.ptz_controller", reason="needs pyptzcontroller")
    receiver, ours = PelcoReceiver(SimHead(), address=200), Pelco(200)
    theirs = library.PtzControl("unused", address=200)
    theirs.serial_port = tap = Tap(lambda data, t: [receiver.hear(data, t)])
    theirs.move("left", 21)
    theirs.move("down", 63)
    theirs.stop()
    theirs.set_preset(9)
    theirs.move_to_pan_tilt(301.25, -12.5)
    assert theirs.get_position() == (301.25, -12.5)
    assert tap.sent == [
        ours.drive(-1 / 3, 0, 0),
        ours.drive(0, -1, 0),
        ours.drive(0, 0, 0),
        ours.command(Opcode.SET_PRESET, 9),
        ours.command(Opcode.SET_PAN, hundredths(-58.75)),
        ours.command(Opcode.SET_TILT, hundredths(12.5)),
        ours.command(Opcode.QUERY_PAN),
        ours.command(Opcode.QUERY_TILT),
    ]


def test_visca_against_visca_over_ip(monkeypatch):
    library = pytest.importorskip("visca_over_ip.camera", reason="needs visca-over-ip")
    tap, ours, envelope = Tap(ViscaOverIp(SimHead()).hear), Visca(1), Envelope()
    with monkeypatch.context() as patch:
        patch.setattr(library.socket, "socket", lambda *_: tap)  # it would listen on every interface
        theirs = library.Camera("127.0.0.1")
    theirs.pantilt(12, -5)  # negative is up, to this library
    theirs.zoom(-7)
    theirs.pantilt(24, 20, -1234, 321)
    theirs.zoom_to(0.75)
    theirs.save_preset(3)
    commands = [ours.drive(0.5, 0.25), ours.drive_zoom(-1), ours.absolute(-1234, 321), ours.zoom_to(0x3000)]
    clear = bytes.fromhex("81 01 00 01 FF")
    assert tap.sent == [envelope.reset(), *map(envelope.wrap, [clear, *commands, ours.preset(3, store=True)])]
    theirs._send_command("00 01")  # it would take the late completion for its answer
    assert (theirs.get_pantilt_position(), theirs.get_zoom_position()) == ((-1234, 321), 0x3000)
    assert [sent[8:] for sent in tap.sent[-2:]] == [ours.ask_pan_tilt(), ours.ask_zoom()]


@pytest.fixture
def ipycam():
    """Its SOAP logic behind our own loopback server: its own would listen everywhere, and multicast."""
    library = pytest.importorskip("ipycam.onvif", reason="needs ipycam")
    from ipycam.config import CameraConfig
    from ipycam.ptz import PTZController

    motors = PTZController(enable_digital_ptz=False)
    camera = library.ONVIFService(
        CameraConfig(local_ip="127.0.0.1", username="admin", password=PASSWORD), motors
    )

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"])).decode()
            action = self.headers["Content-Type"]
            allowed = "GetSystemDateAndTime" in action or camera.verify_usernametoken(request)
            answer = (
                camera.handle_action(action, request) if allowed else camera.fault("Sender not authorized")
            )
            # Version 1.3.0 uses this prefix without declaring it.
            answer = answer.replace(
                "<s:Envelope", '<s:Envelope xmlns:ptz="http://www.onvif.org/ver20/ptz/wsdl"'
            )
            self.send_response(200 if allowed else 400)
            self.end_headers()
            self.wfile.write(answer.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield camera, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
    motors.stop()


def onvif_head(url, password):
    settings = PtzSettings(protocol="onvif", port=url, username="admin", password=password)
    return contextlib.closing(make_head(settings, settings.head_profile(), RealClock(), lambda line: None))


def test_onvif_against_ipycam(ipycam):
    camera, url = ipycam
    with onvif_head(url, PASSWORD) as head:
        head.open()
        head.move_to(Pose(-90, 0, 5.5))
        state = camera.ptz.state
        assert (state.pan, state.tilt, state.zoom) == (-0.5, 0.5, 0.5)
        assert head.position() == pytest.approx((-90, 0, 5.5))
        head.drive(0.25, -0.5, 0)
        assert (camera.ptz.velocity.pan_speed, camera.ptz.velocity.tilt_speed) == (0.25, -0.5)
        head.stop()
        assert (camera.ptz.velocity.pan_speed, camera.ptz.velocity.tilt_speed) == (0, 0)
        assert "rtsp://127.0.0.1:8554/video_main" in head.streams().values()
    with onvif_head(url, "wrong") as head, pytest.raises(LoginRefused):
        head.open()


def test_discovery_against_ipycam_on_loopback(ipycam):
    from ipycam.discovery import WSDiscoveryServer

    camera, _ = ipycam
    camera.config.name = "Gate%20north"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as responder:
        responder.bind(("127.0.0.1", 0))
        responder.settimeout(30)

        def respond():
            probe, asker = responder.recvfrom(65535)
            responder.sendto(b"<not xml", asker)
            if WSDiscoveryServer._is_probe_request(WSDiscoveryServer, probe.decode()):
                responder.sendto(camera.create_probe_match("id").encode(), asker)

        threading.Thread(target=respond).start()
        where = ["--host", "127.0.0.1", "--port", str(responder.getsockname()[1]), "--seconds", "1"]
        result = CliRunner().invoke(build_app(), ["ptz", "discover", *where])
    assert result.output == "http://127.0.0.1:8080/onvif/device_service  Gate north\n"
    assert read_matches(b"<a><ProbeMatch/></a>", "127.0.0.1") == {}

"""The ONVIF driver against answers that are shuffled or spoilt at random."""

import contextlib
import random
from xml.etree import ElementTree

import pytest

from edge.errors import FlamewatchError
from edge.ptz.geometry import Pose
from edge.ptz.heads.onvif import OnvifHead
from edge.ptz.settings import PtzSettings
from hw_sim.head import SimHead
from hw_sim.onvif import OnvifCamera, Quirks

JUNK = ("", "NaN", "-INF", "1e400", "-1", "9" * 30, "http://[", "rtsp://a:b:c/", "ü")


def head_behind(change, media2):
    camera = OnvifCamera(SimHead())
    camera.quirks = Quirks(media2_only=media2, zoom_limits=(0, 0.5))
    ptz = PtzSettings(protocol="onvif", port="http://127.0.0.1", username="admin", password=camera.password)
    head = OnvifHead(ptz, ptz.head_profile(), lambda line: None)

    def post(service, operation, message):
        status, _, body = camera.answer(head._session._paths[service], "", message, 0)
        if status == 404:
            return status, body
        envelope = ElementTree.fromstring(body)
        for element in list(envelope.iter()):
            change(element)
        return status, ElementTree.tostring(envelope)

    head._session._post = post
    return contextlib.closing(head)


@pytest.mark.parametrize("media2", [False, True])
def test_the_order_of_elements_never_matters(media2):
    chance = random.Random(0)

    def shuffle(element):
        element[:] = chance.sample(list(element), len(element))

    for _ in range(20):
        with head_behind(shuffle, media2) as head:
            head.open()
            assert (head.position(), head.reach.zoom) == ((0, 0, 1), (1, 5.5))


@pytest.mark.parametrize("media2", [False, True])
def test_a_spoilt_answer_works_or_is_explained(media2):
    chance, worked = random.Random(0), 0

    def spoil(element):
        if chance.random() < 0.03:
            element.text, element.attrib = (
                chance.choice(JUNK),
                dict.fromkeys(element.attrib, chance.choice(JUNK)),
            )
            del element[: chance.randrange(3)]

    for _ in range(150):
        with head_behind(spoil, media2) as head, contextlib.suppress(FlamewatchError):
            head.open()
            head.move_to(Pose(10, -10, 8))
            head.streams()
            assert 1 <= head.position().zoom <= 10
            worked += 1
    assert 10 < worked < 150

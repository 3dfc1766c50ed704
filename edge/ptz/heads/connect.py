"""Choosing the driver that the settings name."""

from edge.ptz.clock import Clock
from edge.ptz.heads.head import Head
from edge.ptz.heads.pelco import PelcoHead
from edge.ptz.heads.visca import ViscaHead
from edge.ptz.links import HeadLink, Line, SerialLink, Trace, UdpLink
from edge.ptz.profile import Profile
from edge.ptz.protocols.pelco import Pelco
from edge.ptz.protocols.visca import Visca
from edge.ptz.settings import PtzSettings


def make_head(
    ptz: PtzSettings, profile: Profile, clock: Clock, trace: Trace, link: HeadLink | None = None
) -> Head:
    """A head that is not yet open. `link` replaces the port that the settings name."""
    if ptz.protocol == "onvif":
        from edge.ptz.heads.onvif import OnvifHead  # httpx is slow to import

        return OnvifHead(ptz, profile, trace)
    udp = ptz.port.lower().startswith("udp:")
    link = link or (UdpLink(ptz.port, profile, trace) if udp else SerialLink(ptz.port, ptz.baud))
    line = Line(link, profile, clock, trace)
    if ptz.protocol == "visca":
        return ViscaHead(line, Visca(ptz.address, profile.visca_pan_nibbles), profile, serial=not udp)
    return PelcoHead(line, Pelco(ptz.address, ptz.protocol == "pelco-p"), profile)

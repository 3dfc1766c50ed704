import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

from edge.detect.methods.flow_features import (
    WEDGES,
    directional_variance,
    flow_features,
    mean_energy,
    source_match,
)
from edge.detect.methods.optical_flow import mass, nsd_flow, omt_flow

Y, X = np.mgrid[-20:21, -20:21].astype(np.float32)


def bump(x=0.0, y=0.0):
    return np.exp(-((X - x) ** 2 + (Y - y) ** 2) / 50).astype(np.float32)


def direct_omt(before, after, alpha):
    """The paper's own equation, which needs mass everywhere."""
    rows, columns = before.shape
    across, down = (sparse.diags([-0.5, 0.5], [-1, 1], shape=(n, n)) for n in (columns, rows))
    divergence = sparse.hstack(
        [sparse.kron(sparse.eye(rows), across), sparse.kron(down, sparse.eye(columns))]
    )
    masses = sparse.diags(np.tile((before + after).ravel() / 2, 2).astype(float))
    a = divergence @ masses
    flow = spsolve((alpha * masses + a.T @ a).tocsc(), a.T @ (before - after).ravel())
    return flow.reshape(2, rows, columns)


@pytest.mark.parametrize(
    ("bgr", "expected"),
    [
        ((0, 127, 255), 1.0),  # orange
        ((0, 64, 128), 0.5),  # half as bright
        ((128, 191, 255), 0.5),  # half as saturated
        ((0, 0, 255), 0.94),  # red lies 0.083 from the centre, inside the reach of 0.11
        ((40, 0, 255), 0.5),  # and the reach goes on past hue 0
        ((255, 255, 255), 0.0),
        ((0, 255, 0), 0.0),
        ((255, 0, 0), 0.0),
    ],
)
def test_mass_is_likeness_to_bright_orange(bgr, expected):
    assert mass(np.array([[bgr]], np.uint8)).item() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("alpha", [0.4, 0.05])
def test_the_dual_solve_matches_the_direct_one(alpha):
    before, after = np.random.default_rng(0).uniform(0.05, 1, (2, 23, 31)).astype(np.float32)
    assert omt_flow(before, after, alpha, 1e-6) == pytest.approx(direct_omt(before, after, alpha), abs=1e-4)


def test_transport_copes_where_there_is_no_mass():
    before, after = ((bump(x) > 0.5) * bump(x) for x in (0, 1))
    expected = direct_omt(before + 1e-6, after + 1e-6, 0.4)
    assert omt_flow(before, after, 0.4) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("shift", [(0.5, 0), (0, -0.5), (-0.3, 0.4)])
def test_transport_recovers_a_shift(shift):
    flow = omt_flow(bump(), bump(*shift), 1e-5)
    assert (flow * bump()).sum(axis=(1, 2)) / bump().sum() == pytest.approx(shift, abs=0.02)


def test_nsd_flow_of_a_sliding_ramp_is_its_closed_form():
    flow = nsd_flow(0.1 * X, 0.1 * (X - 2), alpha=0.01)
    assert flow[0, :, 1:-1] == pytest.approx(2 * 0.1**2 / (0.1**2 + 0.01), rel=1e-4)
    assert not flow[1].any()


def test_energy_is_the_mean_over_pixels_faster_than_a_fifth_of_the_fastest():
    flow = np.array([[[3, 0, 0.9, 0]], [[4, 2, 0, 0]]], np.float32)
    assert mean_energy(flow, np.full((1, 4), 0.5, np.float32)) == pytest.approx(0.5 * (25 + 4) / 2 / 2)


def test_sources_and_sinks_match_the_template_but_whirls_do_not():
    outward = np.stack([X, Y]) / np.maximum(np.hypot(X, Y), 1)
    assert source_match(outward) == pytest.approx(1, abs=1e-4)
    assert source_match(-outward) == pytest.approx(1, abs=1e-4)
    assert source_match(np.stack([-outward[1], outward[0]])) < 0.35


def test_directional_variance_is_highest_for_one_heading_and_still_high_for_two():
    def heading(*degrees):
        return np.array([[np.cos(np.radians(degrees))], [np.sin(np.radians(degrees))]], np.float32)

    assert directional_variance(heading(23)) == pytest.approx((WEDGES - 1) / WEDGES**2, rel=0.1)
    assert directional_variance(heading(23, 203)) == pytest.approx((WEDGES - 2) / 2 / WEDGES**2, rel=0.1)
    assert directional_variance(heading(*range(1, 360, 45))) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("still", [bump(), 0 * bump()])
def test_a_still_picture_has_no_features(still):
    assert not flow_features(still, still).any()

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fundus_viewer.anatomy.outline import DIRECTIONS, RAYS, Outline, OutlineStack
from fundus_viewer.anatomy.polygons import Polygons


@given(arrays(float, (3, RAYS), elements=st.floats(30, 60)), arrays(float, (3, 2), elements=st.floats(-15, 15)))
def test_many_polygons_at_once_measure_as_shapely_does_each(radii, origins):
    polygons = OutlineStack(np.zeros((3, 2)), radii).polygons()
    shapes, seen_radii = polygons.shapes(), polygons.radii(origins, RAYS)
    for number, origin in enumerate(origins):
        polygon = shapely.Polygon(np.column_stack([polygons.x[number], polygons.y[number]]))
        assert shapes.areas[number] == pytest.approx(polygon.area)
        assert shapes.centroids[number] == pytest.approx(polygon.centroid.coords[0], abs=1e-6)
        ends = origin + seen_radii[number][:, None] * DIRECTIONS
        assert shapely.distance(shapely.points(ends), polygon.exterior).max() < 1e-4
        for end, direction in zip(ends, DIRECTIONS, strict=True):
            beyond = shapely.LineString([end + 0.01 * direction, end + 200 * direction])
            assert beyond.intersection(polygon).length < 0.01


@pytest.mark.parametrize("lean", [-40, 0, 25])
def test_an_ellipse_gives_its_own_ovality_and_lean(lean):
    shapes = Polygons.one(Outline.ellipse((500, 300), 60, 100, lean).points).shapes()
    assert (shapes.ovalities.item(), shapes.leans.item()) == pytest.approx((0.6, lean), abs=0.01)

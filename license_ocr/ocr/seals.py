"""Detection of round seals, and the unwrapping of the text along their rings.

A constant that ends in `_RADII` is a multiple of the ring's radius. Angles are clockwise from the
top.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from license_ocr.ocr.views import View
from ocr_core.cropping import crop_line
from ocr_core.samples import Array, build_rectangle

# The search image is scaled so that the smallest ring has this radius, and is then halved.
_SEARCH_RADIUS_PX = 20
_RADIUS_STEP = 1.09
_RING_WIDTH_RADII = 0.05
_CANDIDATE_COUNT = 3
# Strokes are measured against the paper within a window of this side.
_PAPER_WINDOW_PX = 9
# The contrast of a full-strength stroke is this percentile, but at least this many gray levels.
_STROKE_PERCENTILE, _MIN_STROKE_CONTRAST = 96, 5
# The blank band outside a ring, which distinguishes it from text and ornaments.
_OUTER_BAND_RADII = 1.16

_FIT_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_X, _Y = np.sin(_FIT_ANGLES), -np.cos(_FIT_ANGLES)
# The radial displacement that a small shift and a small symmetric deformation cause at each angle.
_FIT_BASIS = np.stack([_X, _Y, _X * _X, _Y * _Y, 2 * _X * _Y], 1)
_FIT_DAMPING = 0.05 * np.eye(5)
_FIT_STEP_RADII = 0.01
_OUTER_BAND_STEPS = round((_OUTER_BAND_RADII - 1) / _FIT_STEP_RADII)
# The half-widths of the bands in which successive iterations search for the ring.
_FIT_BANDS_RADII, _REFIT_BANDS_RADII = (0.2, 0.1, 0.06), (0.15, 0.06)
_INLIER_TOLERANCE_RADII, _INLIER_TOLERANCE_PX = 0.025, 0.8
_MIN_RING_STRENGTH = 0.2
# A seal's ring is visible, with blank paper outside it, over this fraction of its circumference.
_MIN_COVERAGE = 0.5
_CONCLUSIVE_COVERAGE = 0.72
_MAX_AXIS_RATIO = 1.5
# A seal that was found is erased up to this radius before the search for another.
_ERASED_RADII = 1.1
_MAX_SEAL_COUNT = 3

# The angle that is unwrapped, centered on the top. A name spans up to about 290 degrees.
ARC_DEGREES = 330
_PATCH_MARGIN_RADII = 1.15
_PATCH_RADIUS_PX = 112
_LINE_HEIGHT_PX = 32


@dataclass(frozen=True, eq=False)
class Seal:
    """The ring of a seal: the image of the unit circle under an affine map.

    Attributes:
        center: Its (x, y).
        axes: The symmetric 2x2 matrix from the unit circle to offsets from `center`.
        coverage: The fraction of the ring that is visible.
        is_red: It was found by its color. Otherwise it is black, as on a photocopy.
    """

    center: Array
    axes: Array
    coverage: float = 0.0
    is_red: bool = False

    @property
    def radius(self) -> float:
        """The geometric mean of the semi-axes."""
        return float(np.sqrt(abs(np.linalg.det(self.axes))))

    def build_polygon(self, radii: float = 1) -> Array:
        """Return the parallelogram around the ring, scaled by `radii`."""
        corners = build_rectangle(-radii, -radii, radii, radii)
        return (self.center + corners @ self.axes).astype(np.float32)

    def sample_polar(self, image: Array, angles: Array, radii: Array) -> Array:
        """Return `image` resampled with one column per angle and one row per radius."""
        directions = (_get_directions(angles) @ self.axes).astype(np.float32)
        offsets = radii.astype(np.float32)[:, None] * directions.ravel()
        points = offsets + np.tile(self.center - 0.5, len(angles)).astype(np.float32)
        source_map = points.reshape(len(radii), -1, 2)
        return cv2.remap(image, source_map, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _get_directions(angles: Array) -> Array:
    return np.stack([np.sin(angles), -np.cos(angles)], 1)


def _measure_strokes(image: Array, is_red: bool) -> Array:
    """Return the strength, from 0 to 1, of the thin red or dark strokes in an RGB `image`."""
    red, green, _ = cv2.split(image)
    brightness = cv2.addWeighted(green, 1, red, -1, 128) if is_red else green
    window = np.ones((_PAPER_WINDOW_PX, _PAPER_WINDOW_PX), np.uint8)
    contrast = cv2.morphologyEx(brightness, cv2.MORPH_BLACKHAT, window).astype(np.float32)
    full_contrast = max(np.percentile(contrast[::3, ::3], _STROKE_PERCENTILE), _MIN_STROKE_CONTRAST)
    return np.minimum(contrast / np.float32(full_contrast), 1)


@lru_cache(maxsize=64)
def _get_ring_spectrum(radius: float, shape: tuple[int, int]) -> Array:
    """Return the DFT of the filter that subtracts the outer band's mean from the ring's."""
    y, x = (np.fft.fftfreq(side, 1 / side) for side in shape)
    distances = np.hypot(y[:, None], x)
    ring, band = (
        np.maximum(1 - abs(distances - radius * radii) / (0.5 + radius * _RING_WIDTH_RADII), 0)
        for radii in (1, _OUTER_BAND_RADII)
    )
    return cv2.dft((ring / ring.sum() - band / band.sum()).astype(np.float32))


def _propose_circles(strokes: Array, max_radius: float) -> Iterator[Seal]:
    """Yield the circles that best match the ring filter, in the pixels of `strokes`."""
    small = cv2.resize(strokes, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    height, width = small.shape
    # The image is transformed once for all radii. The padding keeps a filter from wrapping around.
    padding = round(max_radius / 2 * _OUTER_BAND_RADII)
    shape = (cv2.getOptimalDFTSize(height + padding), cv2.getOptimalDFTSize(width + padding))
    spectrum = cv2.dft(np.pad(small, [(0, shape[0] - height), (0, shape[1] - width)]))
    peaks = []
    radius = _SEARCH_RADIUS_PX / 2
    while radius < max_radius / 2:
        product = cv2.mulSpectrums(spectrum, _get_ring_spectrum(radius, shape), 0)
        response = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)
        _, score, _, position = cv2.minMaxLoc(response[:height, :width])
        peaks.append((score, radius, position))
        radius *= _RADIUS_STEP
    for _, radius, position in sorted(peaks, reverse=True)[:_CANDIDATE_COUNT]:
        yield Seal(2 * np.array(position, float) + 1, 2 * radius * np.eye(2))


def _measure_ring(strokes: Array, seal: Seal, band: float) -> tuple[Array, Array]:
    """Return, per angle, the ring's radial displacement within `band` radii, and its strength."""
    row_count, gap = round(2 * band / _FIT_STEP_RADII) + 1, _OUTER_BAND_STEPS
    offsets = np.arange(row_count + gap) * _FIT_STEP_RADII - band
    polar = seal.sample_polar(strokes, _FIT_ANGLES, 1 + offsets)
    # The characters inside the ring are strokes too, but only the ring has no strokes outside it.
    strengths = polar[:row_count] - (polar[gap // 2 : gap // 2 + row_count] + polar[gap:]) / 2
    return offsets[strengths.argmax(0)], np.maximum(strengths.max(0), 0)


def _fit_ring(strokes: Array, seal: Seal, bands: Sequence[float]) -> Seal:
    """Fit the ellipse to the ring near `seal`, by iteratively reweighted least squares."""
    tolerance = max(_INLIER_TOLERANCE_RADII, _INLIER_TOLERANCE_PX / seal.radius)
    for band in bands:
        displacements, strengths = _measure_ring(strokes, seal, band)
        residuals = displacements
        for scale in (band, band / 3, _INLIER_TOLERANCE_RADII):
            weighted = _FIT_BASIS.T * (strengths / (1 + (residuals / scale) ** 2) ** 2)
            update = np.linalg.solve(weighted @ _FIT_BASIS + _FIT_DAMPING, weighted @ displacements)
            residuals = displacements - _FIT_BASIS @ update
        axes = np.array([[1 + update[2], update[4]], [update[4], 1 + update[3]]]) @ seal.axes
        is_inlier = (abs(residuals) < tolerance) & (strengths > _MIN_RING_STRENGTH)
        center = seal.center + update[:2] @ seal.axes
        seal = Seal(center, (axes + axes.T) / 2, float(is_inlier.mean()), seal.is_red)
    return seal


def _find_best_ring(strokes: Array, max_radius: float, is_red: bool) -> Seal | None:
    best = None
    for circle in _propose_circles(strokes, max_radius):
        seal = _fit_ring(strokes, replace(circle, is_red=is_red), _FIT_BANDS_RADII)
        minor, major = np.linalg.eigvalsh(seal.axes)
        min_coverage = best.coverage if best else _MIN_COVERAGE
        if seal.coverage > min_coverage and major < _MAX_AXIS_RATIO * minor:
            best = seal
            if seal.coverage > _CONCLUSIVE_COVERAGE:
                break
    return best


def _erase_seal(strokes: Array, seal: Seal) -> None:
    points = seal.center + _ERASED_RADII * _get_directions(_FIT_ANGLES) @ seal.axes
    cv2.fillConvexPoly(strokes, points.astype(np.int32), 0)


def iter_seals(view: View, region: Array, min_radius: float, max_radius: float) -> Iterator[Seal]:
    """Yield the red seals in a region and then the black ones, the most complete ring first.

    Args:
        view: The page. The seals are in its coordinates.
        region: The (left, top, right, bottom) to search.
        min_radius: The smallest radius to consider.
        max_radius: The largest.
    """
    scale = _SEARCH_RADIUS_PX / min_radius
    width, height = np.maximum((region[2:] - region[:2]) * scale, 2).astype(int).tolist()
    corner = region[:2] + np.array([width, height]) / scale
    image = view.rectify(build_rectangle(*region[:2], *corner)).render((width, height), False)
    seals: list[Seal] = []
    for is_red in (True, False):
        strokes = _measure_strokes(image, is_red)
        while len(seals) < _MAX_SEAL_COUNT:
            for earlier_seal in seals:
                _erase_seal(strokes, earlier_seal)
            if not (seal := _find_best_ring(strokes, max_radius * scale, is_red)):
                break
            seals.append(seal)
            yield replace(seal, center=region[:2] + seal.center / scale, axes=seal.axes / scale)


@dataclass(frozen=True)
class Arc:
    """A band along the inside of a ring, and the shape of the line that it is unwrapped to.

    Attributes:
        outer_radii: The band's outer edge, which becomes the top of the line.
        inner_radii: Its inner edge.
        aspect_ratio: The width of the line divided by its height.
    """

    outer_radii: float
    inner_radii: float
    aspect_ratio: int


@dataclass(frozen=True, eq=False)
class SealPatch:
    """An RGB `image` of one seal at a fixed scale, and its `ring` in that image's pixels."""

    image: Array
    ring: Seal

    @classmethod
    def render(cls, view: View, seal: Seal) -> SealPatch:
        """Crop `seal` from `view`, and fit its ring again at the higher resolution."""
        half_side = round(_PATCH_RADIUS_PX * _PATCH_MARGIN_RADII)
        polygon = seal.build_polygon(half_side / _PATCH_RADIUS_PX)
        # A large seal is supersampled, because its thin strokes would alias.
        factor = 2 if seal.radius * view.resolution > _PATCH_RADIUS_PX else 1
        image = view.rectify(polygon).render((2 * half_side * factor,) * 2, antialias=False)
        image = cv2.resize(image, (2 * half_side,) * 2, interpolation=cv2.INTER_AREA)
        small = cv2.resize(image, (half_side,) * 2, interpolation=cv2.INTER_AREA)
        circle = Seal(np.full(2, half_side / 2), _PATCH_RADIUS_PX / 2 * np.eye(2))
        ring = _fit_ring(_measure_strokes(small, seal.is_red), circle, _REFIT_BANDS_RADII)
        return cls(image, replace(ring, center=2 * ring.center, axes=2 * ring.axes))

    def unwrap_arc(self, arc: Arc) -> Array:
        """Return the band `arc` as a straight RGB line."""
        width = arc.aspect_ratio * _LINE_HEIGHT_PX
        degrees = ARC_DEGREES * np.linspace(-0.5, 0.5, 2 * width)
        radii = np.linspace(arc.outer_radii, arc.inner_radii, _LINE_HEIGHT_PX)
        line = self.ring.sample_polar(self.image, np.radians(degrees), radii)
        return cv2.resize(line, (width, _LINE_HEIGHT_PX), interpolation=cv2.INTER_AREA)

    def crop_line(self, bounds: Sequence[float]) -> Array:
        """Return the RGB line within `bounds`: the left, top, right and bottom in radii."""
        polygon = self.ring.center + build_rectangle(*bounds) @ self.ring.axes
        return crop_line(self.image, polygon.astype(np.float32), _LINE_HEIGHT_PX)

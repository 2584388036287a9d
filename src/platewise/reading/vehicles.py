"""Vehicles first: find them, search each for plates, and say which vehicle carries which plate."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from platewise.imaging.geometry import Box, area, containment
from platewise.imaging.picture import Picture
from platewise.reading.box_detector import distinct
from platewise.reading.protocols import Detection, Detector, VehicleFinder
from platewise.reading.vehicle_finder import CocoVehicles
from platewise.results import Vehicle

MARGIN = 0.05  # around a vehicle's box, as a share of its sides
NARROWEST_SEARCHED, MOST_SEARCHED = 64, 24  # pixels, and vehicles: a narrower one has no legible plate
LEAST_SHARE_ON_VEHICLE = 0.8  # of a plate
LARGEST_SHARE_OF_VEHICLE = 0.3  # that a plate covers
EDGE_PIXELS = 2


class VehiclesFirst:
    """A detector that wraps another. The whole picture is searched too, so a missed vehicle loses no plate."""

    def __init__(self, detector: Detector, vehicles: VehicleFinder | str | os.PathLike[str], threads: int) -> None:
        self._detector = detector
        self._finder = vehicles if isinstance(vehicles, VehicleFinder) else CocoVehicles(vehicles, threads)

    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        vehicles = sorted(self._finder.find_vehicles(picture), key=lambda vehicle: float(area(_box(vehicle))))
        wide = [vehicle for vehicle in vehicles if vehicle.box[2] - vehicle.box[0] >= NARROWEST_SEARCHED]
        found = self._detector.detect(picture, threshold)
        inside = [plate for vehicle in wide[-MOST_SEARCHED:] for plate in self._search(picture, vehicle, threshold)]
        return [replace(plate, vehicle=_carrier(plate, vehicles)) for plate in distinct(found + inside)]

    def _search(self, picture: Picture, vehicle: Vehicle, threshold: float) -> Iterator[Detection]:
        start, end = _box(vehicle).reshape(2, 2)
        margin = MARGIN * (end - start)
        window = np.clip([start - margin, end + margin], 0, picture.size).round().astype(int).ravel()
        left, top, right, bottom = window.tolist()
        if right <= left or bottom <= top:
            return
        for seen in self._detector.detect(Picture(picture.rgb[top:bottom, left:right]), threshold):
            plate = seen.moved(left, top)
            # A piece of a neighbour's plate must not take the place of the whole one.
            is_cut = np.abs(plate.box_xyxy - window).min() < EDGE_PIXELS
            if not is_cut and _carries(vehicle, plate):
                yield plate


def _carrier(plate: Detection, smallest_first: Sequence[Vehicle]) -> Vehicle | None:
    """The box of a bus often holds a whole car, plate and all; a car's seldom holds the plate of a bus."""
    return next((vehicle for vehicle in smallest_first if _carries(vehicle, plate)), None)


def _carries(vehicle: Vehicle, plate: Detection) -> bool:
    is_on = containment(plate.box_xyxy, _box(vehicle)) >= LEAST_SHARE_ON_VEHICLE
    return bool(is_on and area(plate.box_xyxy) <= LARGEST_SHARE_OF_VEHICLE * area(_box(vehicle)))


def _box(vehicle: Vehicle) -> Box:
    return np.array(vehicle.box, np.float32)

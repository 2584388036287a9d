from platewise.datasets.synth import PlateGenerator
from platewise.datasets.synth.canvas import PLATE_AREA
from tests.datasets.synth.drawing import draw, share_read


def test_the_small_print_is_not_in_the_label_and_the_registration_is_legible(pipeline):
    assert share_read(pipeline, draw(PlateGenerator(["pk"]), 40)) >= 0.75


def test_there_are_green_banded_two_row_plates_and_yellow_one_row_plates():
    punjab = sindh = 0
    for plate in draw(PlateGenerator(["pk"]), 100):
        face = plate.rgba[PLATE_AREA]
        red, green, blue = face[:, 3:25, :3].mean((0, 1))
        punjab += len(plate.rows) == 2 and green > max(red, blue) + 25
        sindh += len(plate.rows) == 1 and min(red, green) > blue + 80
    assert punjab >= 12 and sindh >= 4

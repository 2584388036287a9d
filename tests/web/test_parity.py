"""The engine against Python: each test makes its vectors with the Python code, and runs them in Chromium."""

import json

import numpy as np
import PIL.Image
import pytest

from platewise import Pipeline
from platewise.imaging.contrast import even_out
from platewise.imaging.warping import resize, straighten
from platewise.text import ctc
from platewise.text.alphabet import Alphabet
from platewise.text.formats import choose_regions
from platewise.text.hypothesis import Hypothesis
from platewise.text.ranking import Ranking
from tests import sample
from tests.video.clips import put_car, road
from tests.video.test_tracking import VECTORS
from tests.web.browsing import open_app, read_photo, save_settings

PICTURE_IN_AND_OUT = """async ([module, name, rgba, width, args]) => {
    const picture = new ImageData(new Uint8ClampedArray(JSON.parse(rgba)), width);
    const { data } = (await import(`./engine/imaging/${module}.js`))[name](picture, ...args);
    return JSON.stringify([...data]);
}"""

FOLLOW = """async (json) => {
    const { Tracker } = await import("./engine/video/tracking.js");
    const { Passages } = await import("./engine/video/passages.js");
    return JSON.parse(json).map(({ name, step, cooldown, frames }) => {
        const [tracker, passages, ids, reports] = [new Tracker(cooldown), new Passages(cooldown), new Set(), []];
        let readings = 0;
        const review = (number, present, gone) => {
            for (const [type, { id, text, track }] of passages.review(present, gone, number * step)) {
                reports.push([number, type, [...ids.add(id)].indexOf(id), text, track.direction]);
            }
        };
        frames.forEach((plates, number) => {
            const seconds = number * step;
            const read = plates.map((one) => ({ ...one, seconds, likeCaption: one.like_caption, atEdge: one.at_edge }));
            const unread = read.map((one) => ({ ...one, text: null, confidence: 0, likeCaption: false }));
            const wanted = tracker.needsReading(unread);
            readings += wanted.filter(Boolean).length;
            tracker.update(wanted.map((isWanted, index) => (isWanted ? read : unread)[index]));
            const gone = tracker.removeGone(seconds);
            review(number, tracker.tracks, gone);
        });
        review(frames.length, [], tracker.tracks);
        return [name, reports, readings];
    });
}"""


@pytest.fixture(scope="module")
def pipeline():
    """Browsers run the float graphs."""
    return Pipeline(device="cpu-float")


@pytest.fixture(scope="module")
def page(browser, static_url):
    with browser.new_context() as context:
        yield open_app(context, static_url)


def difference(page, expected, module, name, rgb, *args):
    rgba = json.dumps(np.dstack([rgb, rgb[..., 0]]).ravel().tolist())
    found = json.loads(page.evaluate(PICTURE_IN_AND_OUT, [module, name, rgba, rgb.shape[1], list(args)]))
    return np.abs(np.reshape(found, (*expected.shape[:2], 4))[..., :3] - expected)


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def assert_same_hypotheses(found, expected):
    assert [one["text"] for one in found] == [one.text for one in expected]
    assert [one["probability"] for one in found] == pytest.approx([one.probability for one in expected], rel=1e-3)


@pytest.mark.parametrize("size", [(150, 90), (75, 45), (100, 64), (31, 17), (200, 131)])
def test_resizing(page, size):
    rgb = noise(151, 91)

    assert difference(page, resize(rgb, size), "warping", "resize", rgb, list(size)).max() <= 1


@pytest.mark.parametrize("size", [(128, 48), (64, 24), (32, 30)])
def test_straightening(page, size):
    rgb, corners, margin = noise(151, 91), [[-3.5, 20], [140, 9.25], [148, 60], [6, 70]], (0.06, 0.12)
    expected = straighten(rgb, np.float32(corners), size, margin)

    assert difference(page, expected, "warping", "straighten", rgb, corners, list(size), list(margin)).max() <= 1


def test_evening_out(page):
    rgb = resize(sample.plate(8), (128, 48))

    assert difference(page, even_out(rgb), "contrast", "evenOut", rgb).max() <= 1


@pytest.mark.parametrize("sharpness", [1, 4, 10, 30])
def test_beam_search(page, sharpness):
    tokens = [*"0O1IAB", "ঢাকা"]
    odds = np.exp(np.random.default_rng(sharpness).normal(size=(10, 2, 12, len(tokens) + 1)) * sharpness)
    vectors = np.float32(odds / odds.sum(-1, keepdims=True))
    found = page.evaluate(
        """async ([vectors, tokens]) => {
            const { decode } = await import("./engine/text/ctc.js");
            return vectors.map((vector) => decode(new Float32Array(vector), 2, tokens));
        }""",
        [vectors.reshape(len(vectors), -1).tolist(), tokens],
    )

    for hypotheses, vector in zip(found, vectors, strict=True):
        assert_same_hypotheses(hypotheses, ctc.decode(vector, Alphabet(tokens)))


@pytest.mark.parametrize("region", ["", "br", "eu", "us", "cn"])
def test_ranking_and_formatting(page, region):
    rivals = [
        "ABC1D23 A8C1D23 ABCID23",
        "0IO1O10 OIO1010",
        "AB123CD AB1Z3CD A8123CO",
        "7ABC123 TABC123",
        "京A12345 京AI2345",
        "L0VE",
    ]
    vectors = [[Hypothesis((text,), 0.6 / 3**place) for place, text in enumerate(texts.split())] for texts in rivals]
    ranking, members = Ranking(region), [one.code for one in choose_regions([region])] if region else []
    found = page.evaluate(
        """async ([vectors, regions]) => {
            const { rank } = await import("./engine/text/ranking.js");
            const { match } = await import("./engine/text/formats.js");
            const withMatch = (one) => ({ ...one, match: match(one.text, regions) });
            return vectors.map((vector) => rank(vector, regions).map(withMatch));
        }""",
        [[[{"text": one.text, "probability": one.probability} for one in vector] for vector in vectors], members],
    )

    for ranked, vector in zip(found, vectors, strict=True):
        assert_same_hypotheses(ranked, ranking.rank(vector))
        for one in ranked:
            match = ranking.match(one["text"])
            assert one["match"] == (match and match._asdict())


def test_tracking_and_voting(page):
    expected = [[case["name"], case["reports"], case["readings"]] for case in json.loads(VECTORS.read_text())]

    assert page.evaluate(FOLLOW, VECTORS.read_text()) == expected


SCENES = {
    "plain": sample.car,
    "small": lambda: sample.car(0.3),
    "large": lambda: sample.car(2.5),
    "only the plate": lambda: sample.plate(6),
    "cut off": lambda: sample.car()[:, :560],
    "far and near": lambda: put_car(put_car(road((1280, 720)), "MX905LR", 200, width=50), "KT482AB", 800, 400, 200),
    "smeared": lambda: put_car(road(), "KT482AB", 300, smear=13),
    "too smeared to read": lambda: put_car(road(), "KT482AB", 300, smear=31),
    "a word": lambda: put_car(road(), "SALES", 300),
    "empty": road,
    "one pixel": lambda: road((1, 1)),
}


@pytest.mark.parametrize("scene", SCENES)
def test_whole_photos(page, pipeline, tmp_path, scene):
    PIL.Image.fromarray(SCENES[scene]()).save(path := tmp_path / "scene.png")
    found, _ = read_photo(page, path)
    expected = pipeline.read(path)

    assert len(found) == len(expected)
    for event, plate in zip(sorted(found, key=lambda e: e["box"]), sorted(expected, key=lambda p: p.box), strict=True):
        assert event["box"] == pytest.approx(plate.box, abs=0.5)
        assert event["confidence"] == pytest.approx(plate.confidence, abs=0.05)
        assert event["text"] == plate.text or plate.confidence < 0.5


def test_a_photo_taken_sideways(page, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(sample.car())).save(path := tmp_path / "sideways.jpg", exif=exif)
    [event], _ = read_photo(page, path)

    assert event["text"] == sample.TEXT
    assert sample.overlap(event["box"]) > 0.7


def test_a_photo_too_large_for_a_canvas_keeps_its_own_coordinates(page, tmp_path):
    PIL.Image.fromarray(sample.car(6)).save(path := tmp_path / "large.jpg")
    [event], _ = read_photo(page, path)

    assert event["text"] == sample.TEXT
    assert sample.overlap(np.divide(event["box"], 6)) > 0.7


def test_real_photos(page, pipeline, dev_scenes):
    photos = sorted(dev_scenes.rglob("*.jpg"))[::15]
    same = [
        sorted(event["text"] for event in read_photo(page, photo)[0]) == sorted(plate.text for plate in plates)
        for photo, plates in zip(photos, pipeline.read_many(photos), strict=True)
    ]

    assert len(same) > 30
    assert same.count(False) <= 1


def test_the_region_in_the_settings_reaches_the_reader(context, static_url, tmp_path):
    PIL.Image.fromarray(put_car(road(), "ABC1234", 300, width=150)).save(path := tmp_path / "brazil.png")
    page = open_app(context, static_url)
    save_settings(page, region="br")
    [event], _ = read_photo(page, path)
    [plate] = Pipeline(region="br").read(path)

    assert (event["formatted"], event["region"]) == (plate.formatted, "br")

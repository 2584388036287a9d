import pytest

torch = pytest.importorskip("torch")

from platewise.networks.morn import Morn  # noqa: E402
from platewise.networks.morn_aster import MornAster  # noqa: E402
from platewise.networks.platerec import Platerec  # noqa: E402

CLASSES = 12
SMALL = {"morn-aster": lambda: MornAster(CLASSES, 0.06), "platerec": lambda: Platerec(CLASSES, (64, 32), 0.125)}


@pytest.fixture(params=SMALL)
def network(request):
    torch.manual_seed(0)
    return SMALL[request.param]().eval().requires_grad_(False)


def crops(network, count):
    return torch.rand(count, 3, *network.size[::-1]) * 255


def spell(network, pixels, previous):
    return network(pixels, [previous] * len(network.directions()))[0][-1].logits


def output_shapes(layers, features):
    return [tuple((features := layer(features)).shape[1:]) for layer in layers]


def test_morn_has_the_papers_sizes():
    assert output_shapes(Morn().layers, torch.rand(1, 1, 32, 100)) == [
        (1, 16, 50), (64, 16, 50), (64, 8, 25), (128, 8, 25), (128, 4, 12), (64, 4, 12), (16, 4, 12), (2, 4, 12),
        (2, 3, 11),
    ]  # fmt: skip


def test_morn_starts_by_moving_nothing_and_then_moves_pixels_by_its_offsets():
    morn, grey = Morn().eval(), torch.rand(1, 1, 32, 100)
    assert torch.allclose(morn(grey), grey, atol=1e-4)
    morn.offsets = lambda grey: torch.tensor([3 * 2 / 99, 2 / 31]).reshape(1, 2, 1, 1).expand(1, 2, 3, 11)
    assert torch.allclose(morn(grey)[..., :-1, :-3], grey[..., 1:, 3:], atol=1e-4)


def test_aster_has_the_papers_sizes():
    with torch.device("meta"):
        aster = MornAster(CLASSES).eval()
        shapes = output_shapes(aster.blocks, torch.empty(1, 1, 32, 100))
    assert shapes == [(32, 32, 100), (32, 16, 50), (64, 8, 25), (128, 4, 25), (256, 2, 25), (512, 1, 25)]
    assert [len(block) for block in aster.blocks[1:]] == [3, 4, 6, 6, 3]
    assert (aster.context.num_layers, aster.context.hidden_size, aster.context.bidirectional) == (2, 256, True)
    assert [decoder.query.weight.shape for decoder in aster.decoders] == [(256, 256)] * 2


def test_platerec_has_the_authors_sizes():
    platerec = Platerec(CLASSES, (224, 224)).eval().requires_grad_(False)
    assert platerec.encoder(torch.rand(1, 3, 224, 224))[1].shape == (1, 1280, 7, 7)
    assert sum(weight.numel() for weight in platerec.encoder.parameters()) == 2_223_872
    layers = platerec.decoder.layers
    assert [(layer.to_text.heads, *layer.mlp[1].weight.shape) for layer in layers] == [(16, 512, 128)] * 4


def test_a_step_sees_earlier_characters_and_no_later_ones(network):
    pixels = crops(network, 1)
    first, second = (spell(network, pixels, torch.tensor([[0, 1, other, 3]]))[0] for other in (2, 5))
    assert (first - second).abs().amax(1).gt(1e-5).tolist() == [False, False, True, True]


def test_a_crop_is_spelt_in_a_batch_as_alone(network):
    pixels, previous = crops(network, 3), torch.randint(CLASSES, (3, 5))
    assert torch.allclose(spell(network, pixels, previous)[1], spell(network, pixels[1:2], previous[1:2]), atol=1e-4)


def test_reading_takes_the_steps_that_training_does(network):
    pixels = crops(network, 1)
    network.directions()[-1].classes.bias[0] = -9  # so that the text goes on
    probabilities = network.read(pixels)[0][:, -1]
    previous = torch.nn.functional.pad(probabilities.argmax(2), (1, -1))
    assert torch.allclose(spell(network, pixels, previous).softmax(2), probabilities, atol=1e-5)


def test_new_classes_leave_the_known_ones_alone(network):
    pixels, previous = crops(network, 1), torch.tensor([[0, 1, 2]])
    before = spell(network, pixels, previous)
    network.grow(CLASSES + 2)
    assert torch.allclose(spell(network, pixels, previous)[..., :CLASSES], before, atol=1e-5)
    spellings, by_column = network(pixels, [torch.tensor([[0, CLASSES + 1]])] * len(network.directions()))
    assert {spelling.logits.shape[2] for spelling in spellings} == {by_column.shape[3]} == {CLASSES + 2}


def test_aster_loads_with_fewer_parts_but_not_with_more():
    whole, bare = MornAster(CLASSES, 0.06), MornAster(CLASSES, 0.06, rectifier=False, directions=1)
    bare.load_state_dict(whole.state_dict())
    assert torch.equal(bare.decoders[0].gates.weight, whole.decoders[0].gates.weight)
    with pytest.raises(RuntimeError, match="Missing"):
        whole.load_state_dict(bare.state_dict())

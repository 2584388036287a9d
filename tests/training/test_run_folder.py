import json

import pytest

from platewise.errors import DataError, OptionError
from platewise.training.run_folder import RunFolder
from platewise.training.state import Record

IDENTITY = {"seed": 0, "regions": ("br",)}


def run_folder(path, **changes):
    return RunFolder(path, IDENTITY | changes, lambda record: None)


@pytest.fixture
def used(tmp_path):
    run_folder(tmp_path).save(b"not safetensors", Record(history=[{"step": 0, "minutes": 0}]))
    return tmp_path


def test_a_folder_of_other_files_is_left_untouched(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(OptionError, match="holds other files"), run_folder(tmp_path).claim():
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["README.md"]


def test_damaged_settings_are_named(used):
    (used / "run.json").write_text('{"format": 1,')
    with pytest.raises(DataError, match=r"run\.json: not valid JSON"), run_folder(used).claim():
        pass


def test_only_the_same_run_may_use_its_folder(used):
    with run_folder(used).claim():
        pass
    with pytest.raises(OptionError, match="differs in seed "), run_folder(used, seed=1).claim():
        pass


def test_a_run_that_saved_nothing_blocks_no_other(tmp_path):
    for seed in (0, 1):
        with run_folder(tmp_path / "new", seed=seed).claim():
            assert run_folder(tmp_path / "new").last_checkpoint() is None


def test_two_runs_cannot_share_a_folder_at_once(tmp_path):
    with (
        run_folder(tmp_path).claim(),
        pytest.raises(OptionError, match="another process"),
        run_folder(tmp_path).claim(),
    ):
        pass


def test_a_damaged_checkpoint_is_named(used):
    with pytest.raises(DataError, match=r"checkpoint\.safetensors: .* damaged"):
        run_folder(used).last_checkpoint()


def test_a_newer_format_is_refused(used):
    (used / "run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(DataError, match="newer platewise"), run_folder(used).claim():
        pass

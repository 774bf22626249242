import os
import stat

import pytest
from numpy.testing import assert_array_equal

import swarmlf
from support import run_python, sample

TRAIN, TEST = sample()
MODEL = swarmlf.PLFA(rank=8).fit(TRAIN)


@pytest.fixture
def path(tmp_path):
    MODEL.save(tmp_path / "model.swarmlf")
    return tmp_path / "model.swarmlf"


def test_any_flipped_bit_or_cut_is_refused(path):
    whole = path.read_bytes()
    for at in [*range(0, 9000, 97), *range(9000, len(whole), 4999), len(whole) - 1]:
        for damaged in (whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :], whole[:at]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"cannot load .*model\.swarmlf: it"):
                swarmlf.load(path)


def test_a_newer_version_is_refused(path):
    path.write_bytes(path.read_bytes().replace(b'"format_version":"2"', b'"format_version":"3"'))
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        swarmlf.load(path)


def test_missing_places_are_os_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        swarmlf.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        MODEL.save(tmp_path / "absent" / "model")
    with pytest.raises(IsADirectoryError):
        MODEL.save(tmp_path)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(path):
    before = path.read_bytes()
    script = """
        import resource, sys, swarmlf
        model = swarmlf.load(sys.argv[1])
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            model.save(sys.argv[1], include_rated=False)
        except OSError as error:
            print(error.strerror)
    """
    assert run_python(script, path) == "File too large\n"
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_permissions_follow_the_umask_or_the_old_file(path):
    umask = os.umask(0o027)
    try:
        MODEL.save(path.with_name("new"))
    finally:
        os.umask(umask)
    path.chmod(0o600)
    MODEL.save(path)
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path.with_name("new"), path)] == [0o640, 0o600]


def test_who_rated_what_can_be_left_out(path):
    MODEL.prepare_lists().save(path)
    size = path.stat().st_size
    MODEL.save(path, include_rated=False)
    model = swarmlf.load(path)
    assert path.stat().st_size < size - 4 * len(TRAIN)
    asked = {"by": "highest", "skip_rated": False}
    assert_array_equal(model.recommend(**asked)[0], MODEL.recommend(**asked)[0])
    with pytest.raises(ValueError, match="skip_rated=False"):
        model.recommend()

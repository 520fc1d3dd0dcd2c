import pytest

from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.media.staging import staged, write_whole


def test_an_error_leaves_nothing_new(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged([tmp_path / "old.txt", tmp_path / "new.txt"]) as drafts:
        for draft in drafts:
            draft.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.txt": "old"}


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(0o600)
    link.symlink_to(real)
    write_whole({link: "new"})
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_two_runs_that_chose_one_name_both_keep_their_results(tmp_path):
    with (
        pytest.raises(InputError, match=r"appeared during the run.*run-2\.csv"),
        staged([tmp_path / "run.csv"]) as (draft,),
    ):
        draft.write_text("slow")
        write_whole({tmp_path / "run.csv": "quick"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"run.csv": "quick", "run-2.csv": "slow"}

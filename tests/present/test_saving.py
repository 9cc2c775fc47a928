from pathlib import Path

import pytest

from kappascale import RatingsError
from kappascale.present.saving import save


def test_a_file_is_replaced_whole_and_keeps_its_permissions(tmp_path):
    path = tmp_path / "out.html"
    save(path, "old")
    path.chmod(0o600)
    save(path, "né")
    assert path.read_bytes() == "né".encode()
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.html"
    path.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(RatingsError, match="No space left"):
        save(path, "new")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    ratings, link = tmp_path / "ratings.csv", tmp_path / "link.html"
    ratings.write_text("a,b")
    link.symlink_to(ratings)
    for path in (ratings, link):
        with pytest.raises(RatingsError, match="over the input"):
            save(path, "page", inputs=[ratings])
    assert ratings.read_text() == "a,b"


@pytest.mark.parametrize("name", ["absent/out.png", ".", "x" * 300])
def test_an_impossible_place_gets_a_message(tmp_path, name):
    with pytest.raises(RatingsError, match="Cannot write"):
        save(tmp_path / name, b"")

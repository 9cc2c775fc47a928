import sys

import pytest

from kappascale.present import progress


@pytest.mark.parametrize(
    ("terminal", "patience", "shown"), [(True, 0, True), (False, 0, False), (True, 1e6, False)]
)
def test_the_bar_needs_a_terminal_and_slow_work(capsys, monkeypatch, terminal, patience, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "PATIENCE", patience)
    with progress.bar("Simulating") as update:
        update(1, 2)
    out, err = capsys.readouterr()
    assert (out, "Simulating" in err) == ("", shown)

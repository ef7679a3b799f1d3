import psutil
import pytest

from jobs import inbox as module
from tests.support.plant import series


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "QUIET_S", 0)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def inbox(sqlite_plant, folder):
    return module.Inbox(folder, sqlite_plant.database, sqlite_plant.settings)


def names(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


def test_files_go_to_done_or_rejected_with_a_report(sqlite_plant, inbox, folder):
    (folder / "good.csv").write_text(series("coal", [1200]))
    (folder / "bad.csv").write_text(series("peat", [-5]))
    (folder / "~$good.xlsx").write_text("Office's lock")
    inbox.take()
    assert names(folder) == ["done", "rejected", "~$good.xlsx"]
    assert "1 melting test" in (folder / "done" / "good.csv.report.txt").read_text()
    assert 'row 2, "ft_c"' in (folder / "rejected" / "bad.csv.report.txt").read_text()
    assert sqlite_plant.sql("SELECT made_by, file_name FROM changes") == [("inbox", "good.csv")]


def test_a_file_of_the_same_name_overwrites_nothing(inbox, folder):
    sheets = [series("coal", [1200] * n) for n in (1, 2)]
    for sheet in sheets:
        (folder / "day.csv").write_text(sheet)
        inbox.take()
    assert [(folder / "done" / n).read_text() for n in ("day.csv", "day (2).csv")] == sheets


def test_a_file_that_has_just_changed_is_left_for_later(inbox, folder, monkeypatch):
    monkeypatch.setattr(module, "QUIET_S", 60)
    (folder / "day.csv").write_text(series("coal", [1200]))
    assert inbox.take() == [] and names(folder) == ["day.csv"]


def test_a_file_that_its_writer_still_holds_is_left_for_later(sqlite_plant, inbox, folder):
    if not psutil.LINUX:
        pytest.skip("only Linux tells how a file is open")
    with (folder / "day.csv").open("w") as slow:
        slow.write("sample,ft_c\na,120")
        slow.flush()
        assert inbox.take() == []
        slow.write("0\n")
    inbox.take()
    assert sqlite_plant.sql("SELECT ft_c FROM melting_tests") == [(1200,)]


def test_run_takes_the_inbox_and_predicts(sqlite_plant, folder):
    (folder / "day.csv").write_text(series("coal", [1190, 1200, 1250, 1200]))
    assert "update trend" in sqlite_plant.do("run", "--inbox", folder).err
    assert names(folder / "done") == ["day.csv", "day.csv.report.txt"]
    assert "Nothing new" in sqlite_plant.do("run", "--inbox", folder).err

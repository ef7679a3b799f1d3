import os
import time
from contextlib import closing

import psutil
import pytest

from app.services.recording import files
from app.store.database import Database
from jobs import inbox as module
from tests.support.needs import new_postgresql_database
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


def of_the_inbox(plant, level):
    found = plant.ask("status")
    return [f["message"] for f in found if f["subject"] == "inbox" and f["level"] == level]


def test_status_shows_a_rejected_file_until_it_is_sent_again(sqlite_plant, inbox, folder):
    for ft_c, shown in ((-5, 1), (1200, 0)):
        (folder / "day.csv").write_text(series("coal", [ft_c]))
        inbox.take()
        assert len(of_the_inbox(sqlite_plant, "note")) == shown
    assert "day.csv" in of_the_inbox(sqlite_plant, "ok")[0]


@pytest.mark.skipif(not psutil.LINUX, reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8_is_imported(sqlite_plant, inbox, folder):
    (folder / os.fsdecode(b"caf\xe9.csv")).write_text(series("coal", [1200]))
    inbox.take()
    assert sqlite_plant.sql("SELECT file_name FROM changes") == [("caf\\xe9.csv",)]
    assert names(folder) == ["done"]


def test_a_file_that_cannot_be_moved_fails_alone_until_it_is_gone(sqlite_plant, inbox, folder):
    (folder / ".keep").touch()
    (folder / "rejected").symlink_to(folder / ".keep")
    (folder / "a.csv").write_text(series("peat", [-5]))
    (folder / "b.csv").write_text(series("coal", [1190, 1200, 1250, 1200]))
    answer = sqlite_plant.attempt("run", "--inbox", folder)
    assert answer.code == 1 and "update trend" in answer.err
    assert "a.csv: It cannot be moved" in of_the_inbox(sqlite_plant, "problem")[0]
    inbox.take()  # On a slow machine, the wait before the next try is already over.
    assert inbox.take() == []
    (folder / "a.csv").unlink()
    inbox.take()
    assert of_the_inbox(sqlite_plant, "problem") == []


@pytest.mark.parametrize("error", [PermissionError(13, "Permission denied"), KeyError("a bug")])
def test_a_file_that_cannot_be_read_fails_alone(sqlite_plant, inbox, folder, monkeypatch, error):
    def read(upload, options, real=files.read_upload):
        if upload.name == "a.csv":
            raise error
        return real(upload, options)

    monkeypatch.setattr(files, "read_upload", read)
    for name in "ab":
        (folder / f"{name}.csv").write_text(series(name, [1200]))
    inbox.take()
    assert names(folder) == ["a.csv", "done"]
    assert "a.csv" in of_the_inbox(sqlite_plant, "problem")[0]


def test_a_missing_inbox_is_a_problem_that_stops_no_refit(sqlite_plant, folder):
    sqlite_plant.record(series("coal", [1190, 1200, 1250, 1200]))
    said = sqlite_plant.refused("run", "--inbox", folder / "unmounted")
    assert "The inbox cannot be used" in said and "update trend" in said
    (folder / "unmounted").mkdir()
    sqlite_plant.do("run", "--inbox", folder / "unmounted")


def test_a_name_that_the_databases_encoding_lacks_rejects_one_file(plant_on, folder):
    latin = new_postgresql_database("template0", "ENCODING 'WIN1252' LOCALE 'C'")
    with latin as url, closing(Database(url)) as database:
        plant = plant_on(database)
        (folder / "a.csv").write_text(series("煤", [1200]), "utf-8")
        (folder / "煤.csv").write_text(series("peat", [1200]))
        (folder / "z.csv").write_text(series("coal", [1200]))
        module.Inbox(folder, database, plant.settings).take()
        assert plant.sql("SELECT name FROM materials") == [("coal",)]
        assert ["encoding" in said for said in of_the_inbox(plant, "note")] == [True, True]


def test_a_number_that_a_logger_has_half_written_is_not_stored(sqlite_plant, inbox, folder):
    (folder / "log.csv").write_text("sample,SiO2,Al2O3,Fe2O3,CaO\na,50,22,9,1")
    assert "log.csv is left" in sqlite_plant.do("run", "--inbox", folder).err
    with (folder / "log.csv").open("a") as logger:
        logger.write("8.5\n")
    inbox.take()
    assert sqlite_plant.sql("SELECT cao_pct FROM ash_analyses") == [(18.5,)]


def test_an_old_file_needs_no_last_line_break_unless_a_buffer_ended_it(sqlite_plant, inbox, folder):
    typed, cut = "sample,ft_c\na,1200", "sample,ft_c\n".ljust(4090, "\n") + "b,1200"
    for name, content in (("typed.csv", typed), ("cut.csv", cut)):
        (folder / name).write_text(content, newline="")
        os.utime(folder / name, (time.time() - 3600,) * 2)
    inbox.take()
    assert names(folder) == ["cut.csv", "done"]
    assert "add a line break" in of_the_inbox(sqlite_plant, "problem")[0]


@pytest.mark.parametrize("name", ["log.prn", "log.xls", "log.csv.1"])
def test_half_a_number_waits_whatever_the_files_name(inbox, folder, name):
    (folder / name).write_text("sample,SiO2,Al2O3,Fe2O3,CaO\na,50,22,9,1")
    assert inbox.take() == [] and names(folder) == [name]


def test_a_growing_file_waits_though_its_writers_clock_is_behind(inbox, folder):
    for content in ("sample,SiO2,Al2O3,Fe2O3,CaO\n", "sample,SiO2,Al2O3,Fe2O3,CaO\na,50,22,9,1"):
        (folder / "log.csv").write_text(content)
        os.utime(folder / "log.csv", (time.time() - 3600,) * 2)
        inbox.look()
    assert inbox.take() == [] and names(folder) == ["log.csv"]


def test_a_folder_of_files_is_named_once_and_left_where_it_is(sqlite_plant, folder):
    for name in ("week 12", ".archive", "done"):
        (folder / name).mkdir()
        (folder / name / "a.csv").write_text(series("coal", [1200]))
    (folder / "empty").mkdir()
    for path in folder.iterdir():
        os.utime(path, (time.time() - 3600,) * 2)
    said = [module.Inbox(folder, sqlite_plant.database, sqlite_plant.settings).take() for _ in "12"]
    assert [len(lines) for lines in said] == [1, 0]
    assert "week 12 was not read" in of_the_inbox(sqlite_plant, "note")[0]
    assert (folder / "week 12" / "a.csv").exists()


def test_the_database_is_never_taken_for_a_file_to_import(sqlite_plant):
    database = sqlite_plant.database
    assert not module.Inbox(database.path.parent, database, sqlite_plant.settings).look()


def test_a_name_in_an_unclear_encoding_rejects_its_file(sqlite_plant, inbox, folder):
    (folder / "day.csv").write_bytes("sample,ft_c\n煤,1200\n".encode("big5"))
    inbox.take()
    assert "CSV UTF-8" in of_the_inbox(sqlite_plant, "note")[0]
    assert sqlite_plant.count("samples") == 0

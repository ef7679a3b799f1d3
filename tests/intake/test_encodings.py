"""A name is stored as it was written, or the file is refused."""

import pytest

from app.errors import RefusedError
from app.intake.contents import read_contents
from app.intake.tables.options import TableOptions
from app.intake.tg.read import TgOptions
from tests.intake.lab_tables import read, refusal, values

SHORT = [
    ("Popiół", "cp1250"),
    ("Určte", "cp1250"),
    ("Ługi", "cp1250"),
    ("К1", "cp1251"),
    ("煤", "big5"),
    ("煤", "gb18030"),
    ("原煤", "gb18030"),
    ("석탄", "cp949"),
    ("飛灰", "cp932"),
]


def sheet(name, header="sample,IT,FT"):
    return f"{header}\n{name},1100,1200\n"


@pytest.mark.parametrize(("name", "encoding"), SHORT)
def test_a_short_new_name_is_right_or_refused_with_its_readings(name, encoding):
    data = sheet(name).encode(encoding)
    try:
        assert values(read(data), "melting")[0][0] == name
    except RefusedError as error:
        assert f'"{name}" in {encoding}' in str(error)
        assert "UTF-8" in str(error)
    assert values(read(data, encoding=encoding), "melting")[0][0] == name
    for each in ("utf-8", "utf-8-sig", "utf-16"):
        assert values(read(sheet(name).encode(each)), "melting")[0][0] == name


@pytest.mark.parametrize(("name", "encoding"), SHORT[:3] + SHORT[4:])
def test_a_stored_name_settles_the_encoding(name, encoding):
    stored = frozenset({f"{name} 1", "Klärschlamm"})
    table = read(sheet(f"{name} 2").encode(encoding), stored_names=stored)
    assert values(table, "melting")[0][0] == f"{name} 2"


@pytest.mark.parametrize(
    "name", ["Klärschlamm", "Öl", "MÜLL", "Bois séché", "Carvão", "Spån", "Coal – A", "50 µm"]
)
def test_ordinary_windows_text_needs_no_question(name):
    table = read(sheet(name, "sample,IT (°C),FT (°C)").encode("cp1252"))
    assert (values(table, "melting"), table.notices) == ([(name, 1100, 1200)], [])


def test_known_headers_or_longer_text_prove_an_encoding():
    for name, header, encoding in (
        ("煤", "样品编号,变形温度,流动温度", "gb18030"),
        ("Кузнецкий уголь", "sample,IT,FT", "cp1251"),
        ("木質ペレット", "sample,IT,FT", "cp932"),
        ("Słoma", "sample,IT,FT", "cp1250"),
    ):
        assert values(read(sheet(name, header).encode(encoding)), "melting")[0][0] == name


def test_every_kind_of_name_counts_and_a_remark_does_not():
    for text in (
        "sample,source,IT\nS1,煤,1100\n",
        "blend,component,share_pct\nB,煤,100\n",
        "sample,IT\nS1,1100\n煤,oops\n",
    ):
        assert "encoding is unclear" in refusal(text.encode("big5"))
    remarked = read("sample,IT,remark\nS1,1100,煤\n".encode("big5"), material="飛灰")
    assert values(remarked, "samples") == [("S1", "飛灰")]


def test_a_prediction_only_warns():
    table = read("sample,SiO2,CaO\n煤,60,30\n".encode("big5"), for_prediction=True)
    assert [notice.code for notice in table.notices] == ["unsure_encoding"]


def test_the_name_of_a_tg_run_is_not_stored_garbled():
    rows = "".join(f"{c},{100 - c / 10},{c},{100 - c / 12}\n" for c in range(30, 800, 5))
    text = f"煤,,灰,\nTemperature (C),Mass (%),Temperature (C),Mass (%)\n{rows}"
    with pytest.raises(RefusedError, match="encoding is unclear"):
        read_contents("runs.csv", text.encode("big5"), TableOptions(), TgOptions(None, "air", 10))

import datetime as dt
import io
import zipfile

import pytest
import xlwt

from app.errors import RefusedError
from app.intake.formats.encoding import decode
from app.intake.formats.number_formats import as_shown
from app.intake.formats.numbers import read_number
from app.intake.formats.workbook import read_workbook
from tests.intake.lab_tables import refusal, repacked, workbook

ROWS = [["sample", "date", "Ash", "FT"], [7, dt.date(2026, 3, 14), 0.125, 1500]]
FORMATS = {"A2": "000", "B2": "dd/mm/yyyy", "C2": "0.0%", "D2": '[>=1500]">"0;0'}


def xls():
    book, data = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet1")
    for column, (header, value, code) in enumerate(zip(*ROWS, FORMATS.values(), strict=True)):
        sheet.write(0, column, header)
        sheet.write(1, column, value, xlwt.easyxf(num_format_str=code))
    book.save(data)
    return data.getvalue()


def strict_xlsx():
    usual, strict = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    return repacked(
        workbook(ROWS, formats=FORMATS),
        (usual + b"spreadsheetml/2006/", strict + b"spreadsheetml/"),
        (usual + b"officeDocument/2006/", strict + b"officeDocument/"),
    )


def ods(more_rows=""):
    def cell(kind, value, shown):
        return (
            f'<table:table-cell office:value-type="{kind}" {value}>'
            f"<text:p>{shown}</text:p></table:table-cell>"
        )

    headers = "".join(cell("string", "", header) for header in ROWS[0])
    values = (
        cell("float", 'office:value="7"', "007")
        + cell("date", 'office:date-value="2026-03-14"', "14/03/2026")
        + cell("percentage", 'office:value="0.125"', "13 %")
        + cell("float", 'office:value="1500"', "&gt;1500")
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet1"><table:table-row>{headers}</table:table-row>'
        f"<table:table-row>{values}</table:table-row>{more_rows.format(values)}</table:table>"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": content,
        }
    )


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return data.getvalue()


@pytest.mark.parametrize("make", [lambda: workbook(ROWS, formats=FORMATS), strict_xlsx, xls, ods])
def test_each_format_gives_what_its_cells_show(make):
    assert read_workbook(make()) == {"Sheet1": [ROWS[0], ["007", "2026-03-14", "12.5%", ">1500"]]}


def test_an_ods_row_that_is_repeated_past_the_limit_is_refused():
    repeated = '<table:table-row table:number-rows-repeated="900000">{}</table:table-row>'
    with pytest.raises(RefusedError, match="500,000 rows"):
        read_workbook(ods(repeated))


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1500, '">"0', ">1500"),
        (1500, r"\>\ General", ">1500"),
        (1500, '0"+"', "1500+"),
        (1520, '[>=1500]">1500";0', ">1500"),
        (1490, '[>=1500]">1500";0', 1490),
        (1500, '[Red][=1500]">"0" °C";0" °C"', ">1500"),
        (0.004, '[<0.01]"<0.01";0.00', "<0.01"),
        (2200, '0" °F"', "2200°F"),
        (12.5, '0.0"%"', 12.5),
        (0, '#,##0.00_);(#,##0.00);"-"', 0),
        (1250, "+0;-0", 1250),
        (1250, "0.00E+00", 1250),
    ],
)
def test_a_number_format_keeps_its_bound_and_unit(value, number_format, shown):
    assert as_shown(float(value), number_format) == shown


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (zipped({"Streams/stream_1.table": "x"}), "NETZSCH"),
        (zipped({"word/document.xml": "x"}), "Word"),
        (zipped({"a.csv": "x"}), "zip archive"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
)
def test_a_file_of_another_kind_is_named_as_what_it_is(data, named):
    assert named in refusal(data)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("big5", "飛灰"),
        ("cp1250", "Węgiel"),
        ("cp1251", "Уголь"),
        ("cp932", "スラグ"),
        ("cp1252", "A"),
    ],
)
def test_an_encoding_is_found_from_one_name(encoding, name):
    text = f"sample,material,IT (°C),FT (°C)\nS1,{name},1100,1200\nS2,{name},1100,1200\n"
    assert decode(text.encode(encoding), None) == text


def test_an_umlaut_that_comes_late_is_read():
    text = "S1,40,20\n" * 30_000 + "Klärschlamm,40,20\n"
    assert decode(text.encode("cp1252"), None) == text


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,200", ".", 1200),
        ("1,200", ",", 1.2),
        ("1,200", None, None),
        ("−1 200,5", None, -1200.5),
        ("1 008,000", ",", 1008),
        ("1'008.000", None, 1008),
        ("1,5E-3", ".", 0.0015),
        ("1.234.5", ".", None),
    ],
)
def test_the_decimal_mark_settles_only_what_is_ambiguous(text, mark, number):
    assert read_number(text, mark) == number

import pytest

from tests.intake.lab_tables import everything, faults, read, refusal, values

COLUMNS = [50, 170, 250, 330, 410]


def text(x, y, words, size=10):
    escaped = words.replace("(", r"\(").replace(")", r"\)")
    return f"BT /F1 {size} Tf {x} {y} Td ({escaped}) Tj ET"


def table(top, rows, ruled=False, shift=0):
    """Rows of cells between bars. `shift` sets the values right of their headers."""
    drawn = []
    for number, row in enumerate(rows):
        y = top - 18 * number
        for x, cell in zip(COLUMNS, row.split("|"), strict=False):
            drawn.append(text(x + 4 + shift * bool(number and x > 50), y, cell))
            drawn += [f"{x} {y - 5} {120 if x == 50 else 80} 18 re S"] * ruled
    return drawn


def pdf(*pages):
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for stream in map("\n".join, pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F1 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()


@pytest.mark.parametrize(("ruled", "shift"), [(True, 0), (False, 0), (False, 55)])
def test_a_certificate_of_two_pages_reads_as_its_clean_table(ruled, shift):
    fuel = ["Parameter|Method|As received|Dry", "Moisture|ISO 589|12.0|", "Ash|ISO 1171|11.0|12.5"]
    first = [
        text(50, 800, "Sample ID: C-117"),
        text(300, 800, "Date sampled: 14/03/2026"),
        "BT /F1 60 Tf 0.7 0.7 -0.7 0.7 150 600 Tm (COPY 2) Tj ET",
        *table(760, fuel, ruled, shift / 2),
        *table(660, ["Fusion|Reducing|Oxidising", "IT|1210|1290", "FT|1350|>1500"], ruled, shift),
    ]
    second = table(760, ["Oxide|wt%", "SiO2|51.2", "CaO|7.3"], ruled, shift)
    clean = (
        "sample,date,Moisture,Ash (ar),Ash (db),IT red,FT red,IT ox,FT ox,SiO2,CaO\n"
        "C-117,2026-03-14,12,11,12.5,1210,1350,1290,>1500,51.2,7.3"
    )
    assert everything(read(pdf(first, second))) == everything(read(clean))


def test_a_table_goes_on_under_the_headers_of_the_page_before():
    first = table(760, ["Sample|SiO2|CaO|MgO", "A|48|12|2", "B|40||3"])
    found = read(pdf(first, table(760, ["C|30|25|4", "D|20|35|5"])))
    assert values(found, "ash") == [
        ("A", 48, 12, 2),
        ("B", 40, 3),
        ("C", 30, 25, 4),
        ("D", 20, 35, 5),
    ]


def test_a_subscript_joins_its_formula_and_a_footnote_mark_is_no_digit():
    page = [*table(760, ["Sample|SiO|CaO", "A|48.2|12.5"]), text(191, 757, "2", 7)]
    assert values(read(pdf(page)), "ash") == [("A", 48.2, 12.5)]
    assert "12.5¹" in faults(pdf([*page, text(273.5, 746, "1", 6)]))[0]


def test_a_scan_and_a_damaged_pdf_are_named():
    assert "is a scan" in refusal(pdf(["0 0 100 100 re f"]))
    assert "damaged" in refusal(b"%PDF-1.4\nnothing")


def footed(page, number):
    return [*page, text(50, 40, f"Page {number} of 2"), text(300, 40, "Coal Services Ltd")]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_section_and_its_headers_hold_past_a_page_break(ruled):
    head, title = "Test|Unit|Dry|As received", text(50, 800, "Sample ID: C-1")
    first = [head, "Ash|%|12.5|11.0", "Reducing|||", "Deformation|C||1150", "Hemisphere|C||1210"]
    pages = [first, [head, "Flow|C||1260", "Chlorine|mg/kg|500|440"]]
    found = read(pdf(*(footed([title, *table(760, p, ruled)], n) for n, p in enumerate(pages))))
    assert values(found, "melting") == [("C-1", "reducing", 1150, 1210, 1260)]
    assert values(found, "fuel") == [("C-1", "dry", 12.5, 0.05), ("C-1", "as_received", 11, 0.044)]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_page_with_another_sample_or_atmosphere_is_no_continuation(ruled):
    pages = [
        table(790, [f"Sample no.|{number}", "Client|Works"], ruled)
        + table(700, ["Oxide|wt%", f"SiO2|{silica}", "CaO|7.3"], ruled)
        for number, silica in ((4471, 51.2), (4472, 48.0))
    ]
    assert values(read(pdf(*pages)), "ash") == [("4471", 51.2, 7.3), ("4472", 48, 7.3)]

    def test(top, atmosphere, row):
        return [text(50, top, atmosphere), *table(top - 25, ["Sample|IT|FT", row], ruled)]

    first = test(790, "Reducing", "A|1100|1200") + test(650, "Oxidizing", "A|1200|1300")
    found = values(read(pdf(first, test(790, "Reducing", "B|1110|1210"))), "melting")
    assert found[-1] == ("B", "reducing", 1110, 1210)


@pytest.mark.parametrize(
    "lines",
    [
        ["Ash|%|4.4", "(dry basis)", "Volatile matter|%|45.1", "(dry ash free)", "Moisture|%|10"],
        ["Ash content, on", "dry basis|%|4.4", "Volatiles (daf)|%|45.1", "Moisture|%|10"],
        ["Ash", "|%|4.4", "(dry basis)", "Volatiles (daf)|%|45.1", "Moisture|%|10"],
        ["Ash (db) ..............|%|4.4", "Volatiles (daf) ......|%|45.1", "Moisture ......|%|10"],
    ],
)
def test_a_label_that_wraps_or_trails_off_stays_with_its_values(lines):
    page = [text(50, 800, "Sample ID: A"), *table(760, ["Parameter|Unit|Result", *lines])]
    clean = "sample,Moisture,Ash db,VM daf\nA,10,4.4,45.1"
    assert everything(read(pdf(page))) == everything(read(clean))


PROSE = [
    "The fuels were ground and sieved before",
    "use. The yields of char that follow are all",
    "given on a dry basis, as is usual in the",
    "field, and the slags were held for an hour",
    "in an oxidizing atmosphere. Table 1 lists",
    "the fuels that were used in this study.",
]


@pytest.mark.parametrize(
    ("caption", "basis"),
    [("Table 1. The fuels", "as_received"), ("Table 1. Air-dried", "air_dried")],
)
def test_running_text_beside_a_table_is_no_note_and_its_caption_is(caption, basis):
    page = [text(340, 790 - 12 * n, line) for n, line in enumerate(PROSE)]
    page += [text(50, 790, caption), *table(770, ["Sample|Ash|IT", "A|10.1|1100", "B|12.5|1180"])]
    found = read(pdf(page))
    assert values(found, "fuel") == [("A", basis, 10.1), ("B", basis, 12.5)]
    assert values(found, "melting") == [("A", 1100), ("B", 1180)]


@pytest.mark.parametrize(
    ("lines", "basis"),
    [
        (PROSE, "as_received"),
        ([" ".join(PROSE[:3]), " ".join(PROSE[3:])], "as_received"),
        ([*PROSE, "All results are on an air-dried basis."], "air_dried"),
        (
            [*PROSE[:5], "the fuels. As agreed, we quote", "everything on an air-dried basis."],
            "air_dried",
        ),
        (
            [*PROSE[:5], "the fuels. The results relate only to the", "items tested, air-dried."],
            "air_dried",
        ),
        (
            [*PROSE[:5], "the fuels. Ash and sulfur are reported on", "an air-dried basis."],
            "air_dried",
        ),
    ],
)
def test_of_running_text_over_a_table_only_a_sentence_on_its_results_counts(lines, basis):
    page = [text(50, 790 - 11 * n, line, 9) for n, line in enumerate(lines)]
    found = read(pdf([*page, *table(680, ["Sample|Ash|IT", "A|10.1|1100", "B|12.5|1180"])]))
    assert values(found, "fuel") == [("A", basis, 10.1), ("B", basis, 12.5)]
    assert values(found, "melting") == [("A", 1100), ("B", 1180)]

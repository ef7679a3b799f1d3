"""Damages small tables at random and reads them, under caps on time and memory.

A case fails on any exception but RefusedError, on passing a cap, or if the records that it gives
change when they are exported and read again. Usage: python -m benchmarks.tables_fuzz [CASES [SEED]]
"""

import csv
import io
import random
import re
import resource
import sys
import warnings
import zipfile
from functools import partial

import pandas as pd
from openpyxl import Workbook

from app.errors import RefusedError
from app.intake.records import COLUMNS, Table
from app.intake.tables.options import TableOptions
from app.intake.tables.read import read_table, rejected_rows
from app.intake.tables.write import measurements_csv, measurements_xlsx
from benchmarks.fuzzing import Case, run_cases

_MOST_CPU_S = 5
_MOST_BYTES = 1_500_000_000
# Invented values.
_TABLES = (
    "sample,material,date,SiO2,Al2O3,FeOT,CaO,Na2O,BaO\nA,coal,2026-03-14,48.2,22,7,12,<0.01,0.2\n"
    "007,coal,14/03/2026,51,19,5,15,n.d.,\nMean,,,49,20,6,13,,",
    "Fusion,,,,\n,Reducing,,Oxidizing,\nLab No.,IT,FT,IT,FT\n,°F,°F,°F,°F\nA,2102,2372,2200,2700+",
    "Slag,T [K],log viscosity (P),Atm,cooling rate\nS1,1573.15,2.6,red,2\n,1623.15,2.3,,",
    "sample,basis,moisture,ash,VM,FC,GCV (kcal/kg),price\nA,ar,10,9,27,54,6000,80\n,db,,10,30,60,,",
    "blend,component,share_pct,basis,valid_from\nM,a,60,dry,2026-01-02\n,b,40,,\nN,M,100,ash,",
    "Parameter,Unit,LOD,A,B\nSiO2,%,0.01,48,40\nCaO,%,0.01,12,30\nReducing,,,,\nIT,°C,,1100,1200",
    "Sample,Analyte,Flag,Result,Unit\nA,SiO2,,48,%\nA,MnO,<,50,ppm\nB,SiO2,,40,%\nB,FT,>,1500,°C",
    "Viscosity (Pa s),,\nT,A,B\n1300,41,30\n1350,20,",
    "Viscosity (cP),,\nSample,1300,1350\nA,41000,20000",
    "A,,B,\nT,viscosity_pa_s,T,viscosity_pa_s\n1300,41,1310,30\n1350,20,,",
    "Blend,Coal,Sludge,Total\nM,90,10,100\nN,80,20,100",
    "Sample,IT,FT,Unit,,MgO\nA,1423,1573,K,<,0.1\nB,2102,2372,°F,,2",
    "Sample: A,,\nTest,ar,db\nAsh,9,10\nCl,0.1,0.11\n,,\nFusion,Reducing,Oxidizing\nIT,1100,1200\n"
    "FT,1200,1300\n,,\nOxide,wt%,mol%\nSiO2,52,50\nCaO,48,50",
    "Sample,Si,Al,CaF2,,Sample,IT\nA,20,10,5,,B,1100\nB,21,9,6,,A,1200\nC,22,8,4,,,\nMean,21,9,5,,,",
    "ID,TM,IM,Pbasis,Ash,VM,FC,Ubasis,C,H,N,O,Btu\nA,27,12,ad,6,41,41,daf,70,5,1,24,9000",
    "Sample,Part,SiO2 (mol%),CaO (mol%)\nA,fine,60,40\nA,coarse,30,70\n,,,\n"
    "Sample,IT,FT,\nA,1100,1200,",
)
_ODD_CELLS = (
    "", " ", "-", "0", "-1", "1e999", "1e-999", "nan", "inf", "True", "1,234", "1.234", "+1500",
    "9" * 400, "x" * 300, '"', '"a', "=1+1", "'=a", '="007"', "#REF!", "\0", "\n", "\ufeff", "１２",
    "²", "٣", "%", "<", ">", "()", "0001-01-01", "31/02/2026", "99999", "12:00", "record", "time",
    "Total", "SD", "n", "Unit", "Result", "mol%", "ID", "source", "Sample: Z", "dry", "K2O3", "Fe",
)  # fmt: skip
_CELLS = _ODD_CELLS + tuple(cell for table in _TABLES for cell in re.split("[,\n]", table))
_XML = (b"", b"<", b'"', b"-1", b"1e999", b"XFD1048576", b"A1:XFD1048576", b"99999999", b"nan")


def _damaged_rows(rng: random.Random) -> list[list[str]]:
    rows = [line.split(",") for line in rng.choice(_TABLES).split("\n")]
    if rng.random() < 0.1:
        rows += [list(rows[-1]) for _ in range(110)]
    for _ in range(rng.randint(1, 4)):
        row = rng.choice(rows)
        column = rng.randrange(len(row))
        match rng.randrange(9):
            case 0:
                rows.insert(rng.randrange(len(rows)), list(row))
            case 1 if len(rows) > 1:
                rows.remove(row)
            case 2:
                row.insert(column, rng.choice(_CELLS))
            case 3:
                rows = [list(line) for line in zip(*rows, strict=False)]
            case 4:
                cell = rng.choice(_CELLS)
                rows = [[*line[:column], cell, *line[column:]] for line in rows]
            case 5:
                rows = [line[:column] + line[column + 1 :] or [""] for line in rows]
            case _:
                row[column] = rng.choice(_CELLS)
    return rows


def _damaged_bytes(rng: random.Random, data: bytes) -> bytes:
    start = rng.randrange(len(data))
    return data[:start] + rng.randbytes(rng.randrange(4)) + data[start + rng.choice((1, 9, 9999)) :]


def _text_file(rng: random.Random) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",,;\t| ")).writerows(_damaged_rows(rng))
    return text.getvalue().encode(rng.choice(("utf-8", "utf-8", "utf-16", "gb18030")))


def _workbook(rng: random.Random) -> bytes:
    book, saved, changed = Workbook(), io.BytesIO(), io.BytesIO()
    for _ in range(rng.randint(1, 2)):
        sheet = book.create_sheet()
        for row in _damaged_rows(rng):
            sheet.append(
                [float(c) if re.fullmatch(r"[0-9]{1,9}", c) else c.strip("\0") for c in row]
            )
        if rng.random() < 0.3:
            sheet.merge_cells(rng.choice(("A2:A3", "A1:C1", "B2:C9")))
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            part = source.read(name)
            if name.startswith("xl/") and rng.random() < 0.1:
                value = rng.choice(list(re.finditer(rb'(?<==")[^"]*|(?<=<v>)[^<]*', part)))
                part = part[: value.start()] + rng.choice(_XML) + part[value.end() :]
            # The time of saving would make each run's bytes differ.
            target.writestr(
                zipfile.ZipInfo(name), re.sub(rb"20\d\d-[-\dT:]{14}Z", b"2026-01-01", part)
            )
    return changed.getvalue()


def _records(table: Table) -> dict[str, list[str]]:
    return {
        group: sorted(
            repr([None if pd.isna(cell) else cell for cell in row])
            for row in table.groups[group][list(names)].to_numpy(object).tolist()
        )
        for group, names in COLUMNS.items()
    }


def _outcome(data: bytes, rng: random.Random) -> str:
    options = TableOptions(for_prediction=rng.random() < 0.15)
    try:
        table = read_table("table", data, options)
    except RefusedError:
        return "refused"
    if table.faults:
        assert rejected_rows("table", data, options, table)
        return "faulty rows"
    if not options.for_prediction:
        export = measurements_xlsx if rng.random() < 0.1 else measurements_csv
        again = read_table("export", export(table.groups), options)
        assert _records(again) == _records(table), (again.faults, _records(again), _records(table))
    return "read"


def _case(seed: int) -> Case:
    rng = random.Random(seed)
    data = _workbook(rng) if rng.random() < 0.15 else _text_file(rng)
    if rng.random() < 0.1:
        data = _damaged_bytes(rng, data)
    return f"Seed {seed}: {data[:300]!r}", partial(_outcome, data, rng)


def main(cases: int = 20_000, first_seed: int = 0) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    warnings.simplefilter("error", RuntimeWarning)
    run_cases(map(_case, range(first_seed, first_seed + cases)), _MOST_CPU_S)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

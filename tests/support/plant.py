"""Use ashcast as its users do: through the command, and through plain SQL."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from sqlalchemy import text

from app.settings import Settings
from app.store.database import Database
from jobs.console import execute
from jobs.demo.simulation import SimulatedLab
from jobs.supervisor import run_due

COAL = {"SiO2": 50, "Al2O3": 25, "Fe2O3": 8, "CaO": 10, "MgO": 2, "TiO2": 1, "Na2O": 1, "K2O": 1}
WASTE = {"SiO2": 35, "Al2O3": 12, "Fe2O3": 12, "CaO": 30, "MgO": 4, "TiO2": 1, "Na2O": 3, "K2O": 1}


def as_csv(*rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([str(row.get(column, "")) for column in columns] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


def series(material, ft_values, first=1):
    """A table of one material's samples with their fluid temperatures."""
    rows = (
        {"sample": f"{material}-{number}", "material": material, "ft_c": ft_c}
        for number, ft_c in enumerate(ft_values, first)
    )
    return as_csv(*rows)


def melted_ashes(n, seed=0):
    """A table of n simulated ashes between the coal and the waste, with their melting points."""
    lab = SimulatedLab(seed)
    shares = [number / max(n - 1, 1) for number in range(n)]
    ashes = [lab.lot_of({o: COAL[o] * (1 - s) + WASTE[o] * s for o in COAL}) for s in shares]
    return as_csv(
        *({"sample": f"s{seed}-{i}"} | ash | lab.melting_points(ash) for i, ash in enumerate(ashes))
    )


@dataclass
class Answer:
    code: int
    out: str
    err: str


@dataclass
class Plant:
    database: Database
    settings: Settings
    folder: Path
    capture: pytest.CaptureFixture

    def attempt(self, *arguments):
        self.capture.readouterr()
        code = execute(["--db", self.database.address, *map(str, arguments)])
        return Answer(code, *self.capture.readouterr())

    def do(self, *arguments):
        answer = self.attempt(*arguments)
        assert answer.code == 0, answer.err
        return answer

    def refused(self, *arguments):
        """The message."""
        answer = self.attempt(*arguments)
        assert answer.code == 1, answer
        return answer.err

    def ask(self, *arguments):
        return json.loads(self.attempt(*arguments, "--format", "json").out)

    def file(self, content, name="lab.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def record(self, content, *options, name="lab.csv"):
        """The receipt."""
        return self.do("import", self.file(content, name), *options).err

    def run(self, lanes=("digitize", "update")):
        """In this process, and by default without the contests."""
        results = run_due(self.database, self.settings, lanes=lanes)
        assert all(result.status == "succeeded" for _, result in results), results
        return [job for job, _ in results]

    def sql(self, query, **values):
        with self.database.reading() as connection:
            return [tuple(row) for row in connection.execute(text(query), values)]

    def count(self, table, where="1 = 1"):
        return self.sql(f"SELECT count(*) FROM {table} WHERE {where}")[0][0]

    def told(self, material, quantity):
        (row,) = self.ask("latest", "--material", material, "--quantity", quantity)
        return row

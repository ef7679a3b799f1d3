"""Options that say how to read a file, shared by `import`, `predict` and the picture commands."""

from pathlib import Path
from typing import Annotated

import typer

from app.intake.tables.options import DateOrder, DecimalMark

MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="HEADER=COLUMN", help='Read a header as a column, or "ignore".'),
]
EncodingOption = Annotated[str | None, typer.Option(help="Such as cp1250, if names look garbled.")]
DateOrderOption = Annotated[DateOrder | None, typer.Option(help="For dates such as 03/04/2027.")]
DecimalOption = Annotated[DecimalMark | None, typer.Option(help="For numbers such as 1,250.")]
SampleOption = Annotated[
    str | None, typer.Option(help="The sample, where the file names none. Default: its stem.")
]
MaterialOption = Annotated[str | None, typer.Option(help="The material, where none is named.")]
SourceOption = Annotated[str | None, typer.Option(help="The lab or campaign, where none is named.")]
AtmosphereOption = Annotated[
    str | None, typer.Option(help="reducing, oxidizing, inert, or a gas such as air or N2.")
]
HeatingRateOption = Annotated[
    float | None, typer.Option("--heating-rate", help="In °C/min, for a TG run or a picture.")
]
SampledAtOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="When a TG run's sample was taken.")
]
StartOption = Annotated[
    float | None,
    typer.Option("--start-temperature", help="In °C, for a picture with only a time axis."),
]
SampleMassOption = Annotated[
    float | None, typer.Option("--sample-mass", help="In mg, for a TG export that states none.")
]
BlankOption = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A TG run with an empty crucible, to subtract."),
]

"""One simulated run, written out in the layouts of many makers, languages and habits."""

import io
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats

INITIAL_MG, RATE_C_MIN, FIRST_C, LAST_C, PEAK_C, FINAL_PCT = 12.5, 20.0, 30.0, 800.0, 450.0, 25.0


def signals(rows: int = 386) -> dict[str, Floats]:
    """5% of moisture, then a loss of 70% around 450 °C. The furnace is 8 °C ahead."""
    c = np.linspace(FIRST_C, LAST_C, rows)
    pct = 100 - 5 / (1 + np.exp((80 - c) / 6)) - 70 / (1 + np.exp((PEAK_C - c) / 25))
    minutes, mg = (c - c[0]) / RATE_C_MIN, pct * INITIAL_MG / 100
    return {
        "c": c, "k": c + 273.15, "f": 1.8 * c + 32, "oven": c + 8,
        "min": minutes, "s": 60 * minutes, "h": minutes / 60, "n": np.arange(rows) * 1.0,
        "pct": pct, "loss": 100 - pct, "change": pct - 100, "part": pct / 100,
        "mg": mg, "ug": 1000 * mg, "g": mg / 1000, "dmg": mg - INITIAL_MG,
        "dug": 1000 * (mg - INITIAL_MG), "dtg": np.gradient(pct, minutes), "other": 3 + np.sin(c),
        "tared": mg - INITIAL_MG - 3.2,
    }  # fmt: skip


@dataclass(frozen=True)
class Export:
    head: str
    row: str
    """A template over the names of `signals`."""
    tail: str = ""
    decimal: str = "."
    encoding: str = "cp1252"
    states_mass: bool = True
    gas: str = "unknown"

    def text(self, rows: int = 386) -> str:
        columns = signals(rows)
        lines = []
        for values in zip(*columns.values(), strict=True):
            cells = {name: f"{v:.7g}" for name, v in zip(columns, values, strict=True)}
            seconds = round(float(cells["s"]))
            clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            lines.append(self.row.format(**cells, clock=clock).replace(".", self.decimal))
        return "\n".join([self.head, *lines, self.tail])

    def data(self, rows: int = 386) -> bytes:
        return self.text(rows).replace("\n", "\r\n").encode(self.encoding)


def workbook(sheets: dict[str, str]) -> bytes:
    """An xlsx file from the tab-separated text of each sheet."""
    import openpyxl

    def cell(text: str) -> float | str | None:
        try:
            return float(text)
        except ValueError:
            return text or None

    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([cell(each) for each in line.split("\t")])
    book.save(file)
    return file.getvalue()


_METTLER_ROW = "{n:>15}{s:>15}{c:>15}{oven:>15}"

EXPORTS = {
    "clean": Export("temperature_c,time_s,mass_pct", "{c},{s},{pct}", states_mass=False),
    "netzsch": Export(
        "#EXPORTTYPE:DATA ALL\n#SAMPLE:biogas residue R 1\n#SAMPLE MASS /mg:12.5\n"
        "#REFERENCE MASS /mg:0\n#RANGE:30°C/20.0(K/min)/800°C\n\n"
        "##Temp./°C;Time/min;DSC/(mW/mg);Mass/%;DTG/(%/min);Gas Flow(purge1)/(ml/min);Segment",
        "{c};{min};{other};{pct};{dtg};50;1",
    ),
    "netzsch, German": Export(
        "#EXPORTTYPE:DATA SINGLE\n#DECIMAL:COMMA\n#PROBENMASSE /mg:12,5\n#SPÜLGAS 1:Luft\n\n"
        "##Temp./°C;Zeit/min;Masse/mg",
        "{c};{min};{dmg}",
        decimal=",",
        gas="air",
    ),
    "netzsch, blank subtracted": Export(
        "#SAMPLE MASS /mg:\t12.5\n##Temp./°C\tTime/min\tMass/%\tMass(subtr.)/%",
        "{c}\t{min}\t100\t{pct}",
    ),
    "netzsch, Russian": Export(
        "#МАССА ОБРАЗЦА /мг:12.5\n##Темп./°C;Время/мин;Масса/%", "{c};{min};{pct}", encoding="utf-8"
    ),
    "ta universal": Export(
        "CLOSED\nSample\tgas coal CO2\nSize\t12.5000\tmg\nXcomment\tGas1: Air\nNsig\t5\n"
        "Sig1\tTime (min)\nSig2\tTemperature (°C)\nSig3\tWeight (mg)\nSig4\tHeat Flow (W/g)\n"
        "Sig5\tTemperature Difference (°C/mg)\nOrgMethod\t1: Ramp 20.00 °C/min to 800.00 °C\n"
        "StartOfData\n-3.000000\t1.000000\t60.00000\t0\t0",
        "{min}\t{c}\t{mg}\t{other}\t{other}",
        "-1.000000\t0.000000\t0.000000\t0\t0",
        encoding="utf-16",
        gas="air",
    ),
    "ta trios": Export(
        "Filename,a\nSample Mass,12.5 mg\n[Step]\nRamp 20 °C/min to 800 °C\n"
        "Time,Temperature,Weight,Weight Change,Deriv. Weight\nmin,°C,%,%,% / °C",
        "{min},{c},{pct},{change},{dtg}",
        encoding="utf-8-sig",
    ),
    "ta trios, labelled rows": Export(
        "[Step]\nNumber of points\t386\nVariables\tStep time\tTemperature\tWeight\n"
        "Units\ts\t°C\tmg",
        "Data point\t{s}\t{c}\t{mg}",
    ),
    "mettler, German": Export(
        "Kurvenname:\n  Probengewicht\nKurvenwerte:\n"
        "          Index              t             Ts             Tr           Wert\n"
        "                           [s]           [°C]           [°C]            [%]",
        _METTLER_ROW + "{pct:>15}",
        "Probe:\n  Kohle, 12,5000 mg\nMethode:\n"
        "  [1] 30,0..800,0 °C, 20,00 K/min, Luft 50,0 ml/min\n"
        "Probenhalter:\n  Gewicht : 179,2 mg",
        decimal=",",
        gas="air",
    ),
    "mettler, x and y": Export(
        "SampleID:\n  coal, 12.5000 mg\nCurve:\n"
        "   Index    t     Ts     Tr   x value   y value\n    [s]   [°C]   [°C]   [°C]   [%]",
        _METTLER_ROW + "{oven:>15}{pct:>15}",
    ),
    "mettler, one space": Export(
        "Index Ts t HF Weight Tr\n[#] [°C] [s] [mW] [mg] [°C]",
        "{n} {c} {s} {other} {mg} {oven}",
        "coal, 01.02.2020 10:00:00",
    ),
    "mettler, crucible only": Export(
        "Index  t  Ts  Tr  Value\n  [s]  [°C]  [°C]  [mg]",
        _METTLER_ROW + "{mg:>15}",
        "Sample Holder:\n  Alumina 70ul\n  Weight  : 179.215 mg",
    ),
    "perkinelmer": Export(
        "Sample Weight:\t12.500 mg\nSwitch the Gas to Nitrogen at 20.0 ml/min\n"
        "1)\tHeat from 30.00°C to 800.00°C at 20.00°C/min\n1) TGA Temperature Scan\n"
        "\tTime\tUnsubtracted\tBaseline\tProgram\tSample\tApprox.\tR25 Diagnostic\n"
        "\t \tWeight\tWeight\tTemperature\tTemperature\tGas Flow\tTemperature",
        "\t{min}\t{mg}\t0\t{oven}\t{c}\t19.8\t0",
        gas="N2",
    ),
    "shimadzu": Export(
        "[TA Ascii File]\n[File Information]\nSample Weight:\t12.500[mg]\nAtmosphere:\tAir\n"
        "[Temp Program]\nTemp Rate\tHold Temp\tHold Time\n[C/min ]\t[ C ]\t[ min ]\n"
        "20.00\t800.0\t0\n"
        "\n[Data]\nTime\tTemp\tDTA\tTGA\tDrTGA\nsec\tC\tuV\t%\tmg/sec",
        "{s}\t{c}\t{other}\t{pct}\t{dtg}",
        gas="air",
    ),
    "hitachi": Export(
        "Module\tTG/DTA\nSample Weight\t12.5\tmg\nReference Weight\t10\tmg\n"
        "Temperature Program\t\tCel\tCel\tCel/min\tmin\ts\n\t1\t30\t800\t20\t0\t0.5\n\n"
        "Time\tTemp.\tDTA\tTG\tDTG\nmin\tCel\tuV\tug\tug/min",
        "{min}\t{c}\t{other}\t{dug}\t{dtg}",
    ),
    "hitachi, tagged lines": Export(
        "#HD\tSample Weight\t12.5\tmg\n#HD\tTime\tTemp.\tTG\n#HD\tmin\tCel\tug",
        "#GD\t{min}\t{c}\t{dug}",
    ),
    "rigaku": Export(
        "試料重量,12.5,mg\n時間/s,温度/℃,TG/%,DTA/μV", "{s},{c},{change},{other}", encoding="utf-8"
    ),
    "setaram": Export(
        "TG :\n Initial Mass: 12,5 mg\n Molar Mass: N/A\n\n"
        "Index;Time (h);Furnace Temperature (°C);Sample Temperature (°C);TG |-b [Blank 2] (mg);"
        "dTG (mg/min);HeatFlow (µV)",
        "{n};{h};{oven};{c};{tared};{dtg};{other}",
        decimal=",",
        encoding="utf-16",
    ),
    "setaram, French": Export(
        "Masse initiale : 12,5 mg\n"
        "Temps (s)\tTempérature du four (°C)\tTempérature échantillon (°C)\tTG (mg)",
        "{s}\t{oven}\t{c}\t{dmg}",
        decimal=",",
    ),
    "linseis": Export(
        "Sample mass [mg]\t12.5\nTime [s]\tTemperature [°C]\tDelta-M [mg]\tDSC [W/g]",
        "{s}\t{c}\t{dmg}\t{other}",
    ),
    "linseis, German": Export(
        "Einwaage: 12,5 mg\nZeit [s];Ofentemperatur [°C];Probentemperatur [°C];Massenänderung [mg]",
        "{s};{oven};{c};{dmg}",
        decimal=",",
    ),
    "dM": Export("Mass: 12.5 mg\nt/min T/°C dM/mg dM/dt", "{min} {c} {dmg} {dtg}"),
    "Spanish": Export(
        "Tiempo (min);Temperatura horno (ºC);Temperatura muestra (ºC);Pérdida de masa (%)",
        "{min};{oven};{c};{loss}",
        decimal=",",
        states_mass=False,
    ),
    "Chinese": Export(
        "样品质量:12.5mg\n时间(min),温度(℃),质量(mg),失重速率(%/min)",
        "{min},{c},{mg},{dtg}",
        encoding="gb18030",
    ),
    "unlisted language": Export("Czas [min];Teplota [°C];Masa [mg]", "{min};{c};{mg}", decimal=","),
    "kelvin and grams": Export("Time,Temperature,Mass\n[s],[K],[g]", "{s},{k},{g}"),
    "Fahrenheit": Export("Elapsed (min),Temp (°F),Wt (µg)", "{min},{f},{ug}"),
    "quoted commas": Export('"t (s)","T (°C)","m (mg)"', '"{s}","{c}","{mg}"', decimal=","),
    "ratio": Export("t (s),T (K),m/m0", "{s},{k},{part}", states_mass=False),
    "clock": Export("Time,Temperature (C),Weight (mg)", "{clock},{c},{mg}"),
    "pairs of columns": Export(
        "Time (min),Temp (°C),TG (%),Temp (°C),DSC (W/g)",
        "{min},{c},{pct},{c},{other}",
        states_mass=False,
    ),
    "no time": Export(
        "Heating rate (K/min): 20\nTemperature (°C),Weight loss (%)",
        "{c},{loss}",
        states_mass=False,
    ),
}

"""Invented values, laid out as outside labs, instruments and journals do."""

import pytest

from tests.intake.lab_tables import everything, read, refusal, values, workbook

US_COAL = """Client Sample ID:,B 7,,
,Method,As Received,Dry
Ash %,ASTM D7582,9.0,10.0
Sulfur %,ASTM D4239,2.7,3.0

Tests,Result,Unit,Method
Free Swelling Index,3.5,---,ASTM D720
Grindability Index,54,---,ASTM D409
"FUSION TEMPERATURE OF ASH, REDUCING",,,
Initial Deformation,2012,°F,ASTM D1857
GIESELER PLASTOMETER,,,
Softening Temperature,403,°C,ASTM D2639
ANALYSIS OF ASH,,,
Silicon Dioxide SiO2,49.1,%,ASTM D4326
Calcium Oxide CaO,4.1,%,ASTM D4326
Silica Value,67.26,---,ASTM D4326
Type of Ash,BITUMINOUS,---,ASTM D4326
"""
SAME = {
    "a coal certificate whose second list begins with unknown tests": (
        US_COAL,
        "sample,Ash ar,S ar,Ash db,S db,IT red,SiO2,CaO\nB 7,9,2.7,10,3,1100,49.1,4.1",
    ),
    "a unit in the corner of a list": (
        "Sample: A,,\nFUSION TEMP. (F):,Reducing,Oxidizing\nIT,2012,2192\nFT,2192,2372",
        "sample,IT red,FT red,IT ox,FT ox\nA,1100,1200,1200,1300",
    ),
    "bases beside units over groups of columns": (
        'Sample,"Proximate (wt.%, ad)",,,元素分析 wdaf/%,,\n,M,A,V,C,H,Oa\nA,11,4,28,79,4,15',
        "sample,Mad,Aad,Vad,Cdaf,Hdaf,Odaf\nA,11,4,28,79,4,15",
    ),
    "sections of a list with a basis each": (
        ",A\nProximate analysis (wt% db),\nAsh,6\nVM,75\nUltimate analysis (wt% daf),\nC,49\n"
        "Cl,0.4\nAsh composition,\nSiO2,55\nCaO,8\nCl,3",
        "sample,Ash db,VM db,C daf,chlorine_pct daf,SiO2,CaO,Cl\nA,6,75,49,0.4,55,8,3",
    ),
    "a dry weight basis in a title": (
        "Fuels on a dry weight basis\nSample,Ash,VM\nA,1,80",
        "sample,Ash db,VM db\nA,1,80",
    ),
    "footnote marks that lost their superscript": (
        "Sample,Moisturea,Ashb,VMb,FCb\nA,8,1,80,18\na As received. b Dry basis.",
        "sample,Moisture,Ash db,VM db,FC db\nA,8,1,80,18",
    ),
    "a German list with columns of words": (
        ";;;Probenbezeichnung;P 12;\n;;;Probennummer;1260;\nParameter;Lab.;Akkr.;Einheit;anl;wf\n"
        "Aschegehalt;FR;F5;Ma.-%;0,37;0,40\nBrennwert (qV, gr);FR;F5;kJ/kg;18700;20300",
        "sample,Ash ar,HHV ar,Ash db,HHV db\nP 12,0.37,18.7,0.4,20.3",
    ),
    "units after the values, with no header": (
        "Sample ID : A,,\nAsh,5.1,%\nGross Cal. Value,5000,Kcal/kg",
        "sample,Ash,HHV\nA,5.1,20.934",
    ),
    "an unheaded unit beside each result": (
        "Sample: A\nAnalyte,Result,,Line\nSiO2,50,%,SiKa\nMnO,80,ppm,MnKa",
        "sample,SiO2,MnO\nA,50,0.008",
    ),
    "vanadium beside an ash's carbon and sulfur": (
        "SAMPLE,SiO2,CaO,C,S,V\n,%,%,%,%,ppm\nA,53,5,2.6,0.3,21",
        "sample,SiO2,CaO\nA,53,5",
    ),
    "a lab's standards and blanks": (
        "Sample,Type,SiO2,CaO\nA,Pulp,53,5\nSY-4,STD,50,8\nReference Materials,,,\nX 45,,40,1",
        "sample,SiO2,CaO\nA,53,5",
    ),
    "elements under the headers of their oxides": (
        "Sample,SiO2,CaO,MgO\n,Si,Ca,Mg\n,(%),(%),(%)\nA,53,5,2",
        "sample,SiO2,CaO,MgO\nA,53,5,2",
    ),
    "a spread beside each sample": (
        "Oxide,A,SD,B,SD\nSiO2,50,0.3,47,0.4\nAl2O3,25,0.2,24,0.2\nCaO,5,0.1,9,0.1",
        "sample,SiO2,Al2O3,CaO\nA,50,25,5\nB,47,24,9",
    ),
    "a mean and a spread under each name": (
        ",A,,B,\nOxide,Mean,SD,Mean,SD\nSiO2,50,0.3,47,0.4\nCaO,5,0.1,9,0.1",
        "sample,SiO2,CaO\nA,50,5\nB,47,9",
    ),
    "limits and ranges beside the samples": (
        "Parameter,A,Limit value A1,Literature\nAsh,0.4,0.7,0.2-1\nMoisture,7,10,5-9",
        "sample,Ash,Moisture\nA,0.4,7",
    ),
    "certified values with their bounds": (
        "Sample: A\nConstituent,Certified value,95% CI low\nSiO2,50.1,49.8\nCaO,5.3,5.2",
        "sample,SiO2,CaO\nA,50.1,5.3",
    ),
    "ID under each of two atmospheres": (
        ",Reducing (°F),,Oxidizing (°F),\nSample,ID,Fluid,ID,Fluid\nA,2012,2192,2192,2372",
        "sample,IT red,FT red,IT ox,FT ox\nA,1100,1200,1200,1300",
    ),
    "a second list with one basis": (
        "Sample: A,,,\nProximate,As Received,Ultimate,Dry\nMoisture,10,Carbon,70\nAsh,9,Hydrogen,5",
        "sample,Moisture,Ash ar,C db,H db\nA,10,9,70,5",
    ),
    "a small unit in a title": (
        "Minor oxides (g/kg)\nSample,TiO2,MnO\nA,9.5,2.1",
        "sample,TiO2,MnO\nA,0.95,0.21",
    ),
    "a small unit in a title that is of other columns": (
        "Oxides and traces (ppm)\nSample,SiO2,CaO,Zr\nA,60,25,210",
        "sample,SiO2,CaO\nA,60,25",
    ),
    "one name at several shares of sludge": (
        "Sample,Sludge ratio (%),FT\nZD,0,1320\nZD,10,1250",
        "sample,FT\nZD 0,1320\nZD 10,1250",
    ),
    "a rheometer's numbered points": (
        "Sample: A\nNo.,Temperature,Viscosity (P)\n1,1500,21\n2,1450,39",
        "sample,temperature_c,viscosity_pa_s\nA,1500,2.1\nA,1450,3.9",
    ),
    "unknown results above the known ones": (
        "Parameter,A,B\nHGI,48,52\nAsh,9,10\nSulfur,1,2",
        "sample,Ash,Sulfur\nA,9,1\nB,10,2",
    ),
    "an unknown result under the bases": (
        "Sample: A,,\n,As received,Dry\nDensity,1.3,1.4\nAsh,9,10\nSulfur,1,2",
        "sample,Ash ar,Sulfur ar,Ash db,Sulfur db\nA,9,1,10,2",
    ),
    "one analyte in two spellings": (
        "Sample,Analyte,Result\nA,SIO2,48\nA,CaO,7\nB,SiO2,35",
        "sample,SiO2,CaO\nA,48,7\nB,35,",
    ),
    "curves with their temperatures last, and remarks": (
        "A （Pa s）,B （Pa s）,T (C),Remarks\n1.2,2.5,1500,ok",
        "sample,temperature_c,viscosity_pa_s\nA,1500,1.2\nB,1500,2.5",
    ),
    "degrees as the header of the results": (
        "Sample: A,,\nAsh fusion,Atmosphere,°F\nDeformation,Reducing,2012\nFlow,Reducing,2192",
        "sample,IT red,FT red\nA,1100,1200",
    ),
    "water-soluble alkalis": (
        "Sample: A,\n,Dry\nAsh,10\nSulfur,1\nWATER SOLUBLE ALKALIES,\nNa2O,0.05\nK2O,0.01",
        "sample,Ash db,Sulfur db\nA,10,1",
    ),
    "calculated beside measured points": (
        ",Experimental,,Calculated,\nSample,DT,FT,DT,FT\nA,1150,1250,1162,1270",
        "sample,IT,FT\nA,1150,1250",
    ),
    "a model's curve beside a slag's": (
        "Viscosity (Pa s),,\nTemperature,A,Urbain\n1500,2.1,1.8",
        "sample,temperature_c,viscosity_pa_s\nA,1500,2.1",
    ),
    "an uncertainty beside each basis": (
        "Sample: A,,,,\n,As received,U,Dry,U\nAsh,9,0.2,10,0.2\nSulfur,0.9,0.05,1,0.06",
        "sample,Ash ar,Sulfur ar,Ash db,Sulfur db\nA,9,0.9,10,1",
    ),
    "oxides again, normalised and as shares of the coal": (
        "Sample: A,,,\nOxide,Measured,Normalised,% of dry coal\nSiO2,60,66.7,6\nCaO,30,33.3,3",
        "sample,SiO2,CaO\nA,60,30",
    ),
    "shares of the dry fuel": (
        "Sample: A,\nParameter,% of dry fuel\nAsh,6\nSulfur,1",
        "sample,Ash db,Sulfur db\nA,6,1",
    ),
    "bases after the samples": (
        "Parameter,A,B,Basis\nMoisture,9,8,ar\nAsh,10,11,db\nSulfur,1,2,db",
        "sample,Moisture,Ash db,Sulfur db\nA,9,10,1\nB,8,11,2",
    ),
    "bases that run over two rows": (
        "Sample: A,,\nParameter,As,Air\n,received,dried\nAsh,4.4,5.1\nSulfur,1,1.2",
        "sample,Ash ar,Sulfur ar,Ash ad,Sulfur ad\nA,4.4,1,5.1,1.2",
    ),
    "an ultimate analysis alone, with samples in columns": (
        ",A,B\nC,50,52\nH,6,6.1\nN,0.3,0.5\nH/C,1.44,1.41",
        "sample,carbon,hydrogen,nitrogen\nA,50,6,0.3\nB,52,6.1,0.5",
    ),
    "bases in Spanish, and one that is not stored": (
        "Sample: A,,,\n,Base seca,Base húmeda,DMMF\nAsh,10,9,\nVM,30,27,34",
        "sample,Ash db,VM db,Ash ar,VM ar\nA,10,30,9,27",
    ),
    "thousands of degrees": (
        "样品名称：A,,\n检测项目,单位,检测结果\n变形温度,×10³℃,1.13\n软化温度,×10³℃,1.16",
        "sample,IT,ST\nA,1130,1160",
    ),
}


@pytest.mark.parametrize("kind", SAME)
def test_a_table_as_it_comes_reads_as_its_clean_table(kind):
    found, clean = SAME[kind]
    assert everything(read(found)) == everything(read(clean))


def test_a_result_among_the_titles_is_named():
    table = read("Sample: A,\nLOI: 12.4 %,\nCompound,wt%\nSiO2,50.1\nCaO,5.3")
    assert [(n.code, '"LOI"' in str(n)) for n in table.notices] == [("unused_lines", True)]


def test_what_cannot_be_converted_is_refused_with_its_cause():
    assert "basis that is not stored" in refusal("Ultimate (dmmf)\nSample,C,H,N\nA,82,5,1.5")
    assert "cannot be converted" in refusal("EDS (at%)\nSpot,Si,Al,Ca\n1,19,10,6")
    assert "units of their own" in refusal("Oxide,A,Unit,B,Unit\nSiO2,50,%,47,%\nMnO,1,%,90,ppm")


def test_a_heating_value_with_a_thousands_mark_needs_no_question():
    table = read(workbook([["Sample", "GCV (kcal/kg)"], ["A", "5,000"]]))
    assert values(table, "fuel") == [("A", "as_received", 20.934)]


@pytest.mark.parametrize(
    ("title", "basis"),
    [
        ("Proximate analysis (wt.%, d)", "dry"),
        ("Results in % of dry fuel", "dry"),
        ("Analyses (db, wt%)", "dry"),
        ("Analyses, wt% (air dry)", "air_dried"),
        ("Analyses (% dry ash free)", "dry_ash_free"),
        ("All results are reported on d.b.", "dry"),
        ("Co-firing of dry sludge", "as_received"),
        ("Coal with 20% DM, and with 10 wt% dry sludge", "as_received"),
    ],
)
def test_a_title_names_a_basis_only_beside_a_unit(title, basis):
    assert values(read(f"{title}\nSample;VM;Sulfur\nA;30;1"), "fuel") == [("A", basis, 30, 1)]

"""What labs call each column. A spelling is its words in lower case, joined without spaces."""

from dataclasses import dataclass

from app.ash.composition import OTHER_OXIDES
from app.intake.tables.headers import units
from app.intake.tables.headers.formulas import FLUORIDES, RESTATED, TOTAL_IRON
from app.vocabulary import FLUXES, FUEL_VALUES, MELTING_POINTS, OXIDES

ASH_NAMES = (*OXIDES, *FLUXES, "Cl", "LOI", TOTAL_IRON, *RESTATED, *FLUORIDES, *OTHER_OXIDES)
DRY_MATTER = "dry_matter_pct"
"""Stored as the moisture, which is 100 minus it."""
WATER_NAMES = ("moisture_pct", DRY_MATTER)
"""These are of the moist fuel, whatever the basis of the values round them."""
DOUBTFUL_NAMES = ("F", "K", "P", "Na", "Mg", "Zn", "Pb", "Ba")
"""Clean names that are also units, placeholders or initials."""


@dataclass(frozen=True)
class ColumnKind:
    group: str
    dimension: units.Dimension | None = None
    """None for a column of text."""


QUANTITIES = {
    **dict.fromkeys(
        ("sample", "material", "sampled_at", "time", "source", "atmosphere", "moisture_basis",
         "basis", "valid_from", "record", "simulated", "recorded_at", "review"),
        ColumnKind("identity"),
    ),
    **dict.fromkeys(ASH_NAMES, ColumnKind("ash", units.PERCENT)),
    **dict.fromkeys((*FUEL_VALUES, DRY_MATTER), ColumnKind("fuel", units.PERCENT)),
    **dict.fromkeys(("hhv_mj_kg", "lhv_mj_kg"), ColumnKind("fuel", units.HEATING_VALUE)),
    "price_per_t": ColumnKind("fuel", units.PRICE),
    **dict.fromkeys((*MELTING_POINTS, "tcv_c"), ColumnKind("melting", units.TEMPERATURE)),
    "temperature_c": ColumnKind("viscosity", units.TEMPERATURE),
    "viscosity_pa_s": ColumnKind("viscosity", units.VISCOSITY),
    "cooling_rate_c_min": ColumnKind("viscosity", units.COOLING_RATE),
    "blend": ColumnKind("recipes"),
    "component": ColumnKind("recipes"),
    "share_pct": ColumnKind("recipes", units.PERCENT),
}  # fmt: skip

ELEMENT_WORDS = (
    "silicon|alumini?um|iron|calcium|magnesium|titanium|sodium|potassium|sul(?:f|ph)(?:ur|ate)"
    "|phosphoro?us|phosphate|manganese|barium|strontium|zinc|potash|soda"
)

# Beside the clean name. After "|" come the spellings that could mean something else, which count
# only in the right company.
SPELLINGS = {
    "sample": "sampleid samplename sampleno samplenumber samplenr samplecode sampleref samples"
    " sampledesignation sampleidentification clientsampleid labsampleno labsamplenumber"
    " yoursampleid yoursample clientsample clientid customersampleid samplereference samplemark"
    " probenbezeichnung probennummer labornummer labornr échantillon muestra 試料名 樣品 樣品編號"
    " sampleident samplelabel specimen specimenid labno labid labnumber labsampleid labref probe"
    " probenname probennr 样品 样品编号 样品名称 样品号 试样 试样编号 煤样 煤样编号 | id name 编号",
    "material": "materialname materials materialid rawmaterial feedstock 物料 物料名称 原料 煤种"
    " | fuel fuelname",
    "sampled_at": "sampled sampledon sampledate samplingdate datesampled dateofsampling"
    " dateofsample sampledatetime samplingdatetime collectiondatetime datetimesampled"
    " collectiondate datecollected collected probenahmedatum probenahme"
    " 采样日期 取样日期 采样时间 取样时间"
    " date datetime timestamp datum 日期"
    " | testdate datetested analysisdate dateanalysed dateanalyzed dateofanalysis datereceived"
    " measuredat measuredon measurementdate measdate measdatetime datemeasured 化验日期 分析日期",
    "time": "sampletime samplingtime timesampled uhrzeit 时间",
    "source": "lab laboratory labname campaign labor 实验室 来源",
    "atmosphere": "atm atmos testatmosphere furnaceatmosphere atmosphäre 气氛 试验气氛"
    " | gas condition conditions",
    "moisture_basis": "fuelbasis reportingbasis analysisbasis 基准",
    "basis": "recipebasis blendbasis sharebasis",
    "valid_from": "effectivefrom effectivedate startdate",
    "blend": "blendname blendid recipe recipename mix mixture 配方",
    "component": "componentname ingredient 组分",
    "share_pct": "share 配比 比例 | proportion ratio pct percent percentage wtpct fraction"
    " masspct weightpct massfraction blendratio amount",
    "SiO2": "silica silicondioxide 二氧化硅",
    "Al2O3": "alumina aluminiumoxide aluminumoxide 氧化铝 三氧化二铝",
    "Fe2O3": "ferricoxide ironoxide ironiiioxide 氧化铁 三氧化二铁",
    "FeO": "ferrousoxide ironiioxide 氧化亚铁",
    "CaO": "calciumoxide 氧化钙 | lime",
    "MgO": "magnesia magnesiumoxide 氧化镁",
    "TiO2": "titania titaniumdioxide titaniumoxide 二氧化钛",
    "Na2O": "sodiumoxide 氧化钠",
    "K2O": "potassiumoxide 氧化钾",
    "SO3": "sulfurtrioxide sulphurtrioxide 三氧化硫",
    "P2O5": "phospentoxide phosphoruspentoxide phosphorouspentoxide 五氧化二磷",
    "MnO": "manganeseoxide 氧化锰",
    "B2O3": "boronoxide borontrioxide boricoxide boria 氧化硼 三氧化二硼",
    "Li2O": "lithiumoxide lithia 氧化锂",
    "F": "fluorine fluoride fluor 氟",
    "CaF2": "calciumfluoride 氟化钙 | fluorspar fluorite 萤石",
    "CaCO3": "calciumcarbonate 碳酸钙",
    "MgCO3": "magnesiumcarbonate 碳酸镁",
    "Si": "silicon silicium",
    "Al": "aluminium aluminum",
    "Fe": "| iron eisen",
    "Ca": "calcium",
    "Mg": "magnesium",
    "Ti": "titanium",
    "Na": "sodium natrium",
    "K": "potassium kalium",
    "P": "phosphorus phosphorous phosphor",
    "Mn": "manganese mangan",
    "Cl": "chlorine chloride chlor 氯",
    "chlorine_pct": "fuelchlorine fuelcl chlorineinfuel clinfuel chlorineincoal",
    "LOI": "lossonignition igloss lossofignition ignitionloss glühverlust 烧失量",
    TOTAL_IRON: "tfe2o3 fe2o3tot fe2o3total totalfe2o3 totalironasfe2o3 totalfeasfe2o3 σfe2o3"
    " fetotalasfe2o3 irontotalasfe2o3 fe2o3ges",
    "FeOT": "tfeo feotot feototal totalfeo totalironasfeo totalfeasfeo σfeo"
    " fetotalasfeo irontotalasfeo",
    "TFe": "fet fetot fetotal totalfe 全铁",
    "moisture_pct": "moisture moist totalmoisture inherentmoisture residualmoisture watercontent"
    " moistureinanalysissample moistureintheanalysissample moistureinanalysis analysismoisture"
    " analyticalmoisture moisturetotal moistureinherent inhmoisture totalmoist"
    " gesamtwasser gesamtwassergehalt analysenfeuchte analysenfeuchtigkeit 内水"
    " wassergehalt 水分 全水分 全水 | m mt tm im mc wc water inherent",
    DRY_MATTER: "drymattercontent drysolidscontent totalsolids solidscontent trockenrückstand"
    " trockensubstanzgehalt 含固率 | drymatter drysolids drysubstance trockensubstanz trockenmasse"
    " dm ds",
    "ash_pct": "ash stdash ashyield asche aschegehalt 灰分 | a ac",
    "volatile_pct": "volatile volatiles volatilematter volatilematters volmatter"
    " flüchtigebestandteile vm 挥发分 | v",
    "fixed_carbon_pct": "fixedcarbon carbonfixed fixedc fc 固定碳",
    "carbon_pct": "carbon kohlenstoff 碳 | c",
    "hydrogen_pct": "hydrogen wasserstoff 氢 | h",
    "nitrogen_pct": "nitrogen stickstoff 氮 | n",
    "sulfur_pct": "sulfur sulphur schwefel 全硫 硫 硫分 | s st ts",
    "oxygen_pct": "oxygen sauerstoff 氧 | o",
    "hhv_mj_kg": "hhv gcv higherheatingvalue grosscalorificvalue grossheatingvalue grosscv qgr"
    " qgrv qgrp qvgr brennwert"
    " 高位发热量 calorificvalue heatingvalue 发热量 specificenergy"
    " grossspecificenergy grossenergy | cv btulb btu kcalkg calg caloriesgram gar gad",
    "lhv_mj_kg": "lhv ncv lowerheatingvalue netcalorificvalue netheatingvalue netcv qnet qnetv"
    " qnetp qpnet qvnet heizwert 低位发热量 netspecificenergy | nar",
    "price_per_t": "price cost 价格 单价",
    # ISO 540's deformation, sphere, hemisphere and flow are ASTM D1857's IT, ST, HT and FT.
    "it_c": "it idt dt initialdeformation deformation initialdef initdef initdeformation"
    " deform tdef erweichungstemperatur 变形 | id initial",
    "st_c": "st sot softening sphere spherical sphärischtemperatur 软化 | soft hw",
    "ht_c": "ht hemisphere hemispherical hemispheric hemi halbkugel themi"
    " halbkugeltemperatur 半球 | melting h12w",
    "ft_c": "ft fluid fluidity fliess fliesstemperatur flowtemperature flowtemp 流动"
    " | flow fusion pouring",
    "tcv_c": "tcv criticaltemperature criticalviscositytemperature temperatureofcriticalviscosity"
    " 临界粘度温度 临界黏度温度 | tcr tcrit",
    "simulated": "issimulated synthetic",
    "temperature_c": "temperature temp temperatur 温度 | t furnacetemp furnacetemperature",
    "viscosity_pa_s": "viscosity visc η eta viskosität 粘度 黏度 | μ mu",
    "cooling_rate_c_min": "coolingrate cooling 降温速率 冷却速率",
}
_TOTAL_MOISTURE = (
    "totalmoisture moisturetotal totalmoist mt tm gesamtwasser gesamtwassergehalt 全水分 全水"
)
_INHERENT_MOISTURE = (
    "inherentmoisture moistureinherent inhmoisture inherent im residualmoisture analysismoisture"
    " analyticalmoisture moistureinanalysis moistureinanalysissample moistureintheanalysissample"
    " analysenfeuchte analysenfeuchtigkeit 内水"
)
IMPLIED_BASES = {
    **dict.fromkeys((*_TOTAL_MOISTURE.split(), "gar", "nar"), "as_received"),
    **dict.fromkeys((*_INHERENT_MOISTURE.split(), "gad"), "air_dried"),
}
NOT_STORED = {
    # ISO 21404 and CEN/TS 15370 call it ST or SST, and it comes before the deformation.
    r"shrink|sinter|schrumpf|^sst": "the start of shrinkage, which is none of the four points",
    r"^silicavalue": "an index, and no oxide",
    r"^(?:free|surface|equilibrium)moist|airdry(?:ing)?loss": "only a part of the moisture",
}
"""Measurements that resemble a stored one, and are not it."""
OTHER_TESTS = (
    r"gieseler|plastomet|fluidity|dilatat|dilatomet|\barnu|胶质层|基氏|奥阿|soluble|leachate|eluat"
    r"|^(?:calc(?:ulated|\.|$)|pred(?:icted|\.)|factsage)"
)
"""Headings over temperatures or oxides that were not measured on the ash."""
LOG_BASES = {"log": 10.0, "log10": 10.0, "lg": 10.0, "ln": 2.718281828459045}

# Words that add nothing to a header of the group.
_ANY = "in of value measured result mean average avg "
FILLERS = {
    group: frozenset((_ANY + words).split())
    for group, words in {
        "identity": "utc",
        "ash": "ash content conc concentration xrf basis norm normalised normalized w 含量"
        " ω 质量分数 oxide by as compound",
        "fuel": "content basis standard at constant volume pressure const calculated calc by on"
        " vol press lab conc concentration"
        " ho hu hov hup h2o"
        " gesamt total bydiff bydifference diff w eur usd gbp cny rmb 元 含量",
        "melting": "t temp temperature temperatur point pt ash aft fusion atmosphere atm astm iso"
        " or hw h12w 温度 点 气氛 灰熔点 灰熔融性 煤灰熔融 灰熔融 mildly fusibility",
        "viscosity": "dynamic apparent sample test slag melt atmosphere atm",
        "recipes": "mass",
    }.items()
}

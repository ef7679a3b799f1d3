"""What labs call each column. A spelling is its words in lower case, joined without spaces."""

from dataclasses import dataclass

from app.ash.composition import FE2O3_PER_FEO, OTHER_OXIDES
from app.intake.tables.headers import units
from app.vocabulary import FLUXES, FUEL_VALUES, MELTING_POINTS, OXIDES

TOTAL_IRON = "Fe2O3T"
# Other ways to report an element: the oxide that it is stored as, and the ratio of their masses.
RESTATED = {
    "FeOT": (TOTAL_IRON, FE2O3_PER_FEO),
    "TFe": (TOTAL_IRON, 159.688 / (2 * 55.845)),
    "Fe3O4": (TOTAL_IRON, 1.5 * 159.688 / 231.533),
    "Mn3O4": ("MnO", 3 * 70.937 / 228.812),
    "Mn2O3": ("MnO", 2 * 70.937 / 157.874),
    "MnO2": ("MnO", 70.937 / 86.937),
}
ASH_NAMES = (*OXIDES, *FLUXES, "Cl", "LOI", TOTAL_IRON, *RESTATED, *OTHER_OXIDES)


@dataclass(frozen=True)
class Quantity:
    group: str
    dimension: units.Dimension | None = None
    """None for a column of text."""


QUANTITIES = {
    **dict.fromkeys(
        ("sample", "material", "sampled_at", "time", "source", "atmosphere", "moisture_basis",
         "basis", "valid_from", "record", "simulated", "recorded_at", "review"),
        Quantity("identity"),
    ),
    **dict.fromkeys(ASH_NAMES, Quantity("ash", units.PERCENT)),
    **dict.fromkeys(FUEL_VALUES, Quantity("fuel", units.PERCENT)),
    **dict.fromkeys(("hhv_mj_kg", "lhv_mj_kg"), Quantity("fuel", units.HEATING_VALUE)),
    "price_per_t": Quantity("fuel", units.PRICE),
    **dict.fromkeys((*MELTING_POINTS, "tcv_c"), Quantity("melting", units.TEMPERATURE)),
    "temperature_c": Quantity("viscosity", units.TEMPERATURE),
    "viscosity_pa_s": Quantity("viscosity", units.VISCOSITY),
    "cooling_rate_c_min": Quantity("viscosity", units.COOLING_RATE),
    "blend": Quantity("recipes"),
    "component": Quantity("recipes"),
    "share_pct": Quantity("recipes", units.PERCENT),
}  # fmt: skip

ELEMENT_WORDS = (
    "silicon|alumini?um|iron|calcium|magnesium|titanium|sodium|potassium|sul(?:f|ph)(?:ur|ate)"
    "|phosphoro?us|phosphate|manganese|barium|strontium|zinc|potash|soda"
)

# Beside the clean name. After "|" come the spellings that could mean something else, which count
# only in the right company.
SPELLINGS = {
    "sample": "sampleid samplename sampleno samplenumber samplenr samplecode sampleref samples"
    " sampleidentification clientsampleid labsampleno labsamplenumber"
    " sampleident samplelabel specimen specimenid labno labid labnumber labsampleid labref probe"
    " probenname probennr 样品 样品编号 样品名称 样品号 试样 试样编号 煤样 煤样编号 | id name 编号",
    "material": "materialname materials materialid rawmaterial feedstock 物料 物料名称 原料 煤种"
    " | fuel fuelname",
    "sampled_at": "sampled sampledon sampledate samplingdate datesampled dateofsampling"
    " dateofsample sampledatetime samplingdatetime collectiondatetime datetimesampled"
    " collectiondate datecollected collected probenahmedatum 采样日期 取样日期 采样时间 取样时间"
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
    "P2O5": "phosphoruspentoxide phosphorouspentoxide 五氧化二磷",
    "MnO": "manganeseoxide 氧化锰",
    "Cl": "chlorine 氯",
    "LOI": "lossonignition ignitionloss glühverlust 烧失量",
    TOTAL_IRON: "tfe2o3 fe2o3tot fe2o3total totalfe2o3 totalironasfe2o3 totalfeasfe2o3 σfe2o3"
    " fetotalasfe2o3 irontotalasfe2o3 fe2o3ges",
    "FeOT": "tfeo feotot feototal totalfeo totalironasfeo totalfeasfeo σfeo"
    " fetotalasfeo irontotalasfeo",
    "TFe": "fet fetot fetotal totalfe 全铁",
    "moisture_pct": "moisture moist totalmoisture inherentmoisture residualmoisture watercontent"
    " moistureinanalysissample moistureintheanalysissample"
    " wassergehalt 水分 全水分 全水 | m mt tm im mc water",
    "ash_pct": "ash ashyield asche aschegehalt 灰分 | a",
    "volatile_pct": "volatile volatiles volatilematter vm 挥发分 | v",
    "fixed_carbon_pct": "fixedcarbon fixedc fc 固定碳",
    "carbon_pct": "carbon 碳 | c",
    "hydrogen_pct": "hydrogen 氢 | h",
    "nitrogen_pct": "nitrogen 氮 | n",
    "sulfur_pct": "sulfur sulphur 全硫 硫 硫分 | s st ts",
    "oxygen_pct": "oxygen 氧 | o",
    "hhv_mj_kg": "hhv gcv higherheatingvalue grosscalorificvalue grossheatingvalue grosscv qgr"
    " qgrv brennwert 高位发热量 calorificvalue heatingvalue 发热量 specificenergy"
    " | cv btulb",
    "lhv_mj_kg": "lhv ncv lowerheatingvalue netcalorificvalue netheatingvalue netcv qnet qnetv"
    " heizwert 低位发热量",
    "price_per_t": "price cost 价格 单价",
    # ISO 540's deformation, sphere, hemisphere and flow are ASTM D1857's IT, ST, HT and FT.
    "it_c": "it idt dt initialdeformation deformation initialdef initdef initdeformation"
    " deform tdef erweichungstemperatur 变形 | id initial",
    "st_c": "st softening sphere spherical sphärischtemperatur 软化 | soft hw",
    "ht_c": "ht hemisphere hemispherical hemispheric hemi halbkugel themi"
    " halbkugeltemperatur 半球 | melting h12w",
    "ft_c": "ft fluid fluidity fliess fliesstemperatur flowtemperature flowtemp 流动"
    " | flow fusion pouring",
    "temperature_c": "temperature temp temperatur 温度 | t furnacetemp furnacetemperature",
    "viscosity_pa_s": "viscosity visc η eta viskosität 粘度 黏度 | μ mu",
    "cooling_rate_c_min": "coolingrate cooling 降温速率 冷却速率",
}
IMPLIED_BASES = {
    **dict.fromkeys(("totalmoisture", "mt", "tm", "全水分", "全水"), "as_received"),
    **dict.fromkeys(("inherentmoisture", "residualmoisture", "im"), "air_dried"),
    **dict.fromkeys(("moistureinanalysissample", "moistureintheanalysissample"), "air_dried"),
}


def _by_spelling(**spellings: str) -> dict[str, str]:
    return {key: meaning for meaning, keys in spellings.items() for key in keys.split()}


MOISTURE_BASES = _by_spelling(
    as_received="ar arb asreceived asrec asrecd asfed asfired wb wet 收到基",
    air_dried="ad adb airdried airdry asdetermined asanalysed asanalyzed 空气干燥基 空干基",
    dry="d db dry dm drymatter drymass ds drysolids drysubstance mf moisturefree wf dw dryweight"
    " ovendry ovendried ts tm 干燥基 干基",
    dry_ash_free="daf dafb dryashfree dryandashfree maf waf 干燥无灰基",
)
RECIPE_BASES = _by_spelling(
    fuel="fuel asfed asfired asreceived ar wet mass", dry="dry db drymass drymatter", ash="ash"
)
HEADER_ATMOSPHERES = _by_spelling(
    reducing="reducing reduction red r 还原 还原性 弱还原性",
    oxidizing="oxidizing oxidising oxidation oxid ox o air 氧化 氧化性",
    inert="inert n2",
)
LOG_BASES = {"log": 10.0, "log10": 10.0, "lg": 10.0, "ln": 2.718281828459045}

# Words that add nothing to a header of the group.
_ANY = "in of value measured result "
FILLERS = {
    group: frozenset((_ANY + words).split())
    for group, words in {
        "identity": "utc",
        "ash": "ash content conc concentration xrf basis norm normalised normalized w 含量"
        " ω 质量分数 oxide by",
        "fuel": "content basis total bydiff bydifference diff w eur usd gbp cny rmb 元 含量",
        "melting": "t temp temperature temperatur point pt ash aft fusion atmosphere atm astm iso"
        " hw h12w 温度 点 气氛 灰熔点 灰熔融性 煤灰熔融 灰熔融 mildly fusibility",
        "viscosity": "dynamic apparent sample test slag melt atmosphere atm",
        "recipes": "mass",
    }.items()
}

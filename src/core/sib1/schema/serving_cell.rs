//! The cell's radio configuration: its downlink carrier, bands and pattern of slots.

use super::ENABLED;
use super::control::PDCCH_CONFIG_COMMON;
use super::paging::{PCCH_CONFIG, PEI_CONFIG_R17};
use super::uplink::{
    UPLINK_CONFIG_COMMON_SIB, UPLINK_CONFIG_COMMON_SIB_V1700, UPLINK_CONFIG_COMMON_SIB_V1760,
};
use crate::nr::per::notation::*;

pub const SERVING_CELL_CONFIG_COMMON_SIB: Type = sequence(&[
    field("downlinkConfigCommon", DOWNLINK_CONFIG_COMMON_SIB),
    optional("uplinkConfigCommon", UPLINK_CONFIG_COMMON_SIB),
    optional("supplementaryUplink", UPLINK_CONFIG_COMMON_SIB),
    optional("n-TimingAdvanceOffset", named("n0 n25600 n39936")),
    field(
        "ssb-PositionsInBurst",
        sequence(&[field("inOneGroup", bits(8)), optional("groupPresence", bits(8))]),
    ),
    field("ssb-PeriodicityServingCell", named("ms5 ms10 ms20 ms40 ms80 ms160")),
    optional("tdd-UL-DL-ConfigurationCommon", TDD_UL_DL_CONFIG_COMMON),
    field("ss-PBCH-BlockPower", int(-60, 50)),
    ELLIPSIS,
    group(&[
        optional(
            "channelAccessMode-r16",
            choice(&[
                field("dynamic", NULL),
                field("semiStatic", SEMI_STATIC_CHANNEL_ACCESS_CONFIG_R16),
            ]),
        ),
        optional("discoveryBurstWindowLength-r16", named("ms0dot5 ms1 ms2 ms3 ms4 ms5")),
        optional("highSpeedConfig-r16", HIGH_SPEED_CONFIG_R16),
    ]),
    group(&[
        optional("channelAccessMode2-r17", ENABLED),
        optional(
            "discoveryBurstWindowLength-v1700",
            named("ms0dot125 ms0dot25 ms0dot5 ms0dot75 ms1 ms1dot25"),
        ),
        optional("highSpeedConfigFR2-r17", HIGH_SPEED_CONFIG_FR2_R17),
        optional("uplinkConfigCommon-v1700", UPLINK_CONFIG_COMMON_SIB_V1700),
    ]),
    group(&[optional("enhancedMeasurementNGSO-r17", TRUE)]),
    group(&[optional("ra-ChannelAccess-r17", ENABLED)]),
    group(&[
        optional("downlinkConfigCommon-v1760", DOWNLINK_CONFIG_COMMON_SIB_V1760),
        optional("uplinkConfigCommon-v1760", UPLINK_CONFIG_COMMON_SIB_V1760),
    ]),
]);

const DOWNLINK_CONFIG_COMMON_SIB: Type = sequence(&[
    field("frequencyInfoDL", FREQUENCY_INFO_DL_SIB),
    field("initialDownlinkBWP", BWP_DOWNLINK_COMMON),
    field("bcch-Config", BCCH_CONFIG),
    field("pcch-Config", PCCH_CONFIG),
    ELLIPSIS,
    group(&[
        optional("pei-Config-r17", PEI_CONFIG_R17),
        optional("initialDownlinkBWP-RedCap-r17", BWP_DOWNLINK_COMMON),
    ]),
    group(&[optional("frequencyInfoDL-v1800", FREQUENCY_INFO_DL_SIB_V1800)]),
]);

const FREQUENCY_INFO_DL_SIB: Type = sequence(&[
    field("frequencyBandList", MULTI_FREQUENCY_BAND_LIST_NR_SIB),
    field("offsetToPointA", int(0, 2199)),
    field("scs-SpecificCarrierList", list(1, 5, &SCS_SPECIFIC_CARRIER)),
]);

pub const MULTI_FREQUENCY_BAND_LIST_NR_SIB: Type = list(1, 8, &NR_MULTI_BAND_INFO);

const NR_MULTI_BAND_INFO: Type = sequence(&[
    optional("freqBandIndicatorNR", FREQ_BAND_INDICATOR_NR),
    optional("nr-NS-PmaxList", list(1, 8, &NR_NS_PMAX_VALUE)),
]);

const FREQ_BAND_INDICATOR_NR: Type = int(1, 1024);

const NR_NS_PMAX_VALUE: Type =
    sequence(&[optional("additionalPmax", P_MAX), field("additionalSpectrumEmission", int(0, 7))]);

pub const P_MAX: Type = int(-30, 33);

pub const SCS_SPECIFIC_CARRIER: Type = sequence(&[
    field("offsetToCarrier", int(0, 2199)),
    field("subcarrierSpacing", SUBCARRIER_SPACING),
    field("carrierBandwidth", int(1, 275)),
    ELLIPSIS,
    group(&[optional("txDirectCurrentLocation", int(0, 4095))]),
]);

pub const SUBCARRIER_SPACING: Type =
    named("kHz15 kHz30 kHz60 kHz120 kHz240 kHz480-v1700 kHz960-v1700 spare1");

const BWP_DOWNLINK_COMMON: Type = sequence(&[
    field("genericParameters", BWP),
    optional("pdcch-ConfigCommon", setup_release!(PDCCH_CONFIG_COMMON)),
    optional("pdsch-ConfigCommon", setup_release!(PDSCH_CONFIG_COMMON)),
    ELLIPSIS,
]);

pub const BWP: Type = sequence(&[
    field("locationAndBandwidth", int(0, 37949)),
    field("subcarrierSpacing", SUBCARRIER_SPACING),
    optional("cyclicPrefix", named("extended")),
]);

const PDSCH_CONFIG_COMMON: Type = sequence(&[
    optional("pdsch-TimeDomainAllocationList", list(1, 16, &PDSCH_TIME_DOMAIN_RESOURCE_ALLOCATION)),
    ELLIPSIS,
]);

const PDSCH_TIME_DOMAIN_RESOURCE_ALLOCATION: Type = sequence(&[
    optional("k0", int(0, 32)),
    field("mappingType", named("typeA typeB")),
    field("startSymbolAndLength", int(0, 127)),
]);

const BCCH_CONFIG: Type =
    sequence(&[field("modificationPeriodCoeff", named("n2 n4 n8 n16")), ELLIPSIS]);

const FREQUENCY_INFO_DL_SIB_V1800: Type =
    sequence(&[field("frequencyBandListAerial-r18", MULTI_FREQUENCY_BAND_LIST_NR_AERIAL_SIB_R18)]);

pub const MULTI_FREQUENCY_BAND_LIST_NR_AERIAL_SIB_R18: Type =
    list(1, 8, &NR_MULTI_BAND_INFO_AERIAL_R18);

const NR_MULTI_BAND_INFO_AERIAL_R18: Type = sequence(&[
    optional("freqBandIndicatorNR-Aerial-r18", FREQ_BAND_INDICATOR_NR),
    optional("nr-NS-PmaxListAerial-r18", list(1, 8, &NR_NS_PMAX_VALUE_AERIAL_R18)),
]);

const NR_NS_PMAX_VALUE_AERIAL_R18: Type = sequence(&[
    optional("additionalPmax-r18", P_MAX),
    field("additionalSpectrumEmission-r18", int(0, 39)),
]);

const TDD_UL_DL_CONFIG_COMMON: Type = sequence(&[
    field("referenceSubcarrierSpacing", SUBCARRIER_SPACING),
    field("pattern1", TDD_UL_DL_PATTERN),
    optional("pattern2", TDD_UL_DL_PATTERN),
    ELLIPSIS,
]);

const TDD_UL_DL_PATTERN: Type = sequence(&[
    field("dl-UL-TransmissionPeriodicity", named("ms0p5 ms0p625 ms1 ms1p25 ms2 ms2p5 ms5 ms10")),
    field("nrofDownlinkSlots", int(0, 320)),
    field("nrofDownlinkSymbols", int(0, 13)),
    field("nrofUplinkSlots", int(0, 320)),
    field("nrofUplinkSymbols", int(0, 13)),
    ELLIPSIS,
    group(&[optional("dl-UL-TransmissionPeriodicity-v1530", named("ms3 ms4"))]),
]);

const SEMI_STATIC_CHANNEL_ACCESS_CONFIG_R16: Type =
    sequence(&[field("period-r16", named("ms1 ms2 ms2dot5 ms4 ms5 ms10"))]);

const HIGH_SPEED_CONFIG_R16: Type = sequence(&[
    optional("highSpeedMeasFlag-r16", TRUE),
    optional("highSpeedDemodFlag-r16", TRUE),
    ELLIPSIS,
]);

const HIGH_SPEED_CONFIG_FR2_R17: Type = sequence(&[
    optional("highSpeedMeasFlagFR2-r17", named("set1 set2")),
    optional("highSpeedDeploymentTypeFR2-r17", named("unidirectional bidirectional")),
    optional("highSpeedLargeOneStepUL-TimingFR2-r17", TRUE),
    ELLIPSIS,
]);

const DOWNLINK_CONFIG_COMMON_SIB_V1760: Type =
    sequence(&[field("frequencyInfoDL-v1760", FREQUENCY_INFO_DL_SIB_V1760)]);

const FREQUENCY_INFO_DL_SIB_V1760: Type =
    sequence(&[field("frequencyBandList-v1760", MULTI_FREQUENCY_BAND_LIST_NR_SIB_V1760)]);

pub const MULTI_FREQUENCY_BAND_LIST_NR_SIB_V1760: Type = list(1, 8, &NR_MULTI_BAND_INFO_V1760);

const NR_MULTI_BAND_INFO_V1760: Type =
    sequence(&[optional("nr-NS-PmaxList-v1760", list(1, 8, &NR_NS_PMAX_VALUE_V1760))]);

const NR_NS_PMAX_VALUE_V1760: Type =
    sequence(&[optional("additionalSpectrumEmission-v1760", int(8, 39))]);

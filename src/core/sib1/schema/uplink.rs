//! The uplink carrier and its channels.

use super::random_access::{
    ADDITIONAL_PCI_INDEX_R17, ADDITIONAL_RACH_CONFIG_R17, RACH_CONFIG_COMMON,
    RACH_CONFIG_TWO_TA_R18,
};
use super::serving_cell::{
    BWP, MULTI_FREQUENCY_BAND_LIST_NR_AERIAL_SIB_R18, MULTI_FREQUENCY_BAND_LIST_NR_SIB,
    MULTI_FREQUENCY_BAND_LIST_NR_SIB_V1760, P_MAX, SCS_SPECIFIC_CARRIER,
};
use super::two_step::{ATTEMPTS_MAX, MSG_A_CONFIG_COMMON_R16};
use super::{ENABLED, RSRP_RANGE};
use crate::nr::per::notation::*;

pub const UPLINK_CONFIG_COMMON_SIB: Type = sequence(&[
    field("frequencyInfoUL", FREQUENCY_INFO_UL_SIB),
    field("initialUplinkBWP", BWP_UPLINK_COMMON),
    field("timeAlignmentTimerCommon", TIME_ALIGNMENT_TIMER),
]);

const FREQUENCY_INFO_UL_SIB: Type = sequence(&[
    optional("frequencyBandList", MULTI_FREQUENCY_BAND_LIST_NR_SIB),
    optional("absoluteFrequencyPointA", int(0, 3279165)),
    field("scs-SpecificCarrierList", list(1, 5, &SCS_SPECIFIC_CARRIER)),
    optional("p-Max", P_MAX),
    optional("frequencyShift7p5khz", TRUE),
    ELLIPSIS,
    group(&[optional("frequencyBandListAerial-r18", MULTI_FREQUENCY_BAND_LIST_NR_AERIAL_SIB_R18)]),
]);

const BWP_UPLINK_COMMON: Type = sequence(&[
    field("genericParameters", BWP),
    optional("rach-ConfigCommon", setup_release!(RACH_CONFIG_COMMON)),
    optional("pusch-ConfigCommon", setup_release!(PUSCH_CONFIG_COMMON)),
    optional("pucch-ConfigCommon", setup_release!(PUCCH_CONFIG_COMMON)),
    ELLIPSIS,
    group(&[
        optional("rach-ConfigCommonIAB-r16", setup_release!(RACH_CONFIG_COMMON)),
        optional("useInterlacePUCCH-PUSCH-r16", ENABLED),
        optional("msgA-ConfigCommon-r16", setup_release!(MSG_A_CONFIG_COMMON_R16)),
    ]),
    group(&[
        optional("enableRA-PrioritizationForSlicing-r17", BOOLEAN),
        optional(
            "additionalRACH-ConfigList-r17",
            setup_release!(list(1, 256, &ADDITIONAL_RACH_CONFIG_R17)),
        ),
        optional("rsrp-ThresholdMsg3-r17", RSRP_RANGE),
        optional(
            "numberOfMsg3-RepetitionsList-r17",
            list(4, 4, &named("n1 n2 n3 n4 n7 n8 n12 n16")),
        ),
        optional("mcs-Msg3-Repetitions-r17", list(8, 8, &int(0, 31))),
    ]),
    group(&[
        optional("additionalRACH-perPCI-ToAddModList-r18", list(1, 7, &RACH_CONFIG_TWO_TA_R18)),
        optional("additionalRACH-perPCI-ToReleaseList-r18", list(1, 7, &ADDITIONAL_PCI_INDEX_R17)),
        optional("rsrp-ThresholdMsg1-RepetitionNum2-r18", RSRP_RANGE),
        optional("rsrp-ThresholdMsg1-RepetitionNum4-r18", RSRP_RANGE),
        optional("rsrp-ThresholdMsg1-RepetitionNum8-r18", RSRP_RANGE),
        optional("preambleTransMax-Msg1-Repetition-r18", ATTEMPTS_MAX),
    ]),
]);

const PUSCH_CONFIG_COMMON: Type = sequence(&[
    optional("groupHoppingEnabledTransformPrecoding", ENABLED),
    optional("pusch-TimeDomainAllocationList", list(1, 16, &PUSCH_TIME_DOMAIN_RESOURCE_ALLOCATION)),
    optional("msg3-DeltaPreamble", int(-1, 6)),
    optional("p0-NominalWithGrant", int(-202, 24)),
    ELLIPSIS,
]);

const PUSCH_TIME_DOMAIN_RESOURCE_ALLOCATION: Type = sequence(&[
    optional("k2", int(0, 32)),
    field("mappingType", named("typeA typeB")),
    field("startSymbolAndLength", int(0, 127)),
]);

const PUCCH_CONFIG_COMMON: Type = sequence(&[
    optional("pucch-ResourceCommon", int(0, 15)),
    field("pucch-GroupHopping", named("neither enable disable")),
    optional("hoppingId", int(0, 1023)),
    optional("p0-nominal", int(-202, 24)),
    ELLIPSIS,
    group(&[
        optional("nrofPRBs", int(1, 16)),
        optional("intra-SlotFH-r17", named("fromLowerEdge fromUpperEdge")),
        optional("pucch-ResourceCommonRedCap-r17", int(0, 15)),
        optional("additionalPRBOffset-r17", named("n2 n3 n4 n6 n8 n9 n10 n12")),
    ]),
]);

const TIME_ALIGNMENT_TIMER: Type =
    named("ms500 ms750 ms1280 ms1920 ms2560 ms5120 ms10240 infinity");

pub const UPLINK_CONFIG_COMMON_SIB_V1700: Type =
    sequence(&[optional("initialUplinkBWP-RedCap-r17", BWP_UPLINK_COMMON)]);

pub const UPLINK_CONFIG_COMMON_SIB_V1760: Type =
    sequence(&[field("frequencyInfoUL-v1760", FREQUENCY_INFO_UL_SIB_V1760)]);

const FREQUENCY_INFO_UL_SIB_V1760: Type =
    sequence(&[field("frequencyBandList-v1760", MULTI_FREQUENCY_BAND_LIST_NR_SIB_V1760)]);

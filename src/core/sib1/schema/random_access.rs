//! Random access in four steps, and what both kinds share.

use super::serving_cell::SUBCARRIER_SPACING;
use super::two_step::{MSG_A_CONFIG_COMMON_R16, MSG_A_PUSCH_CONFIG_R16};
use super::{ENABLED, RSRP_RANGE};
use crate::nr::per::notation::*;

pub const RACH_CONFIG_GENERIC: Type = sequence(&[
    field("prach-ConfigurationIndex", int(0, 255)),
    field("msg1-FDM", named("one two four eight")),
    field("msg1-FrequencyStart", int(0, 274)),
    field("zeroCorrelationZoneConfig", int(0, 15)),
    field("preambleReceivedTargetPower", int(-202, -60)),
    field("preambleTransMax", PREAMBLE_TRANS_MAX),
    field("powerRampingStep", POWER_RAMPING_STEP),
    field("ra-ResponseWindow", named("sl1 sl2 sl4 sl8 sl10 sl20 sl40 sl80")),
    ELLIPSIS,
    group(&[
        optional(
            "prach-ConfigurationPeriodScaling-IAB-r16",
            named("scf1 scf2 scf4 scf8 scf16 scf32 scf64"),
        ),
        optional("prach-ConfigurationFrameOffset-IAB-r16", int(0, 63)),
        optional("prach-ConfigurationSOffset-IAB-r16", int(0, 39)),
        optional("ra-ResponseWindow-v1610", named("sl60 sl160")),
        optional("prach-ConfigurationIndex-v1610", int(256, 262)),
    ]),
    group(&[optional(
        "ra-ResponseWindow-v1700",
        named("sl240 sl320 sl640 sl960 sl1280 sl1920 sl2560"),
    )]),
]);

pub const PREAMBLE_TRANS_MAX: Type = named("n3 n4 n5 n6 n7 n8 n10 n20 n50 n100 n200");

pub const POWER_RAMPING_STEP: Type = named("dB0 dB2 dB4 dB6");

pub const SSB_PER_RACH_OCCASION: Type =
    named("oneEighth oneFourth oneHalf one two four eight sixteen");

pub const RACH_CONFIG_COMMON: Type = sequence(&[
    field("rach-ConfigGeneric", RACH_CONFIG_GENERIC),
    optional("totalNumberOfRA-Preambles", int(1, 63)),
    optional("ssb-perRACH-OccasionAndCB-PreamblesPerSSB", OCCASION_AND_PREAMBLES_PER_SSB),
    optional(
        "groupBconfigured",
        sequence(&[
            field("ra-Msg3SizeGroupA", SIZE_GROUP_A),
            field("messagePowerOffsetGroupB", POWER_OFFSET_GROUP_B),
            field("numberOfRA-PreamblesGroupA", int(1, 64)),
        ]),
    ),
    field("ra-ContentionResolutionTimer", CONTENTION_RESOLUTION_TIMER),
    optional("rsrp-ThresholdSSB", RSRP_RANGE),
    optional("rsrp-ThresholdSSB-SUL", RSRP_RANGE),
    field(
        "prach-RootSequenceIndex",
        choice(&[field("l839", int(0, 837)), field("l139", int(0, 137))]),
    ),
    optional("msg1-SubcarrierSpacing", SUBCARRIER_SPACING),
    field("restrictedSetConfig", RESTRICTED_SET_CONFIG),
    optional("msg3-transformPrecoder", ENABLED),
    ELLIPSIS,
    group(&[
        optional(
            "ra-PrioritizationForAccessIdentity-r16",
            RA_PRIORITIZATION_FOR_ACCESS_IDENTITY_R16,
        ),
        optional(
            "prach-RootSequenceIndex-r16",
            choice(&[field("l571", int(0, 569)), field("l1151", int(0, 1149))]),
        ),
    ]),
    group(&[
        optional("ra-PrioritizationForSlicing-r17", RA_PRIORITIZATION_FOR_SLICING_R17),
        optional(
            "featureCombinationPreamblesList-r17",
            list(1, 256, &FEATURE_COMBINATION_PREAMBLES_R17),
        ),
    ]),
]);

pub const OCCASION_AND_PREAMBLES_PER_SSB: Type = choice(&[
    field("oneEighth", PREAMBLES_PER_SSB),
    field("oneFourth", PREAMBLES_PER_SSB),
    field("oneHalf", PREAMBLES_PER_SSB),
    field("one", PREAMBLES_PER_SSB),
    field("two", named("n4 n8 n12 n16 n20 n24 n28 n32")),
    field("four", int(1, 16)),
    field("eight", int(1, 8)),
    field("sixteen", int(1, 4)),
]);

const PREAMBLES_PER_SSB: Type =
    named("n4 n8 n12 n16 n20 n24 n28 n32 n36 n40 n44 n48 n52 n56 n60 n64");

pub const SIZE_GROUP_A: Type = named(
    "b56 b144 b208 b256 b282 b480 b640 b800 b1000 b72 spare6 spare5 spare4 spare3 spare2 spare1",
);

pub const POWER_OFFSET_GROUP_B: Type = named("minusinfinity dB0 dB5 dB8 dB10 dB12 dB15 dB18");

pub const CONTENTION_RESOLUTION_TIMER: Type = named("sf8 sf16 sf24 sf32 sf40 sf48 sf56 sf64");

pub const RESTRICTED_SET_CONFIG: Type =
    named("unrestrictedSet restrictedSetTypeA restrictedSetTypeB");

pub const RA_PRIORITIZATION_FOR_ACCESS_IDENTITY_R16: Type = sequence(&[
    field("ra-Prioritization-r16", RA_PRIORITIZATION),
    field("ra-PrioritizationForAI-r16", bits(2)),
]);

const RA_PRIORITIZATION: Type = sequence(&[
    field("powerRampingStepHighPriority", POWER_RAMPING_STEP),
    optional("scalingFactorBI", named("zero dot25 dot5 dot75")),
    ELLIPSIS,
]);

pub const RA_PRIORITIZATION_FOR_SLICING_R17: Type = sequence(&[
    field("ra-PrioritizationSliceInfoList-r17", list(1, 8, &RA_PRIORITIZATION_SLICE_INFO_R17)),
    ELLIPSIS,
]);

const RA_PRIORITIZATION_SLICE_INFO_R17: Type = sequence(&[
    field("nsag-ID-List-r17", list(1, 8, &NSAG_ID_R17)),
    field("ra-Prioritization-r17", RA_PRIORITIZATION),
    ELLIPSIS,
]);

const NSAG_ID_R17: Type = bits(8);

pub const FEATURE_COMBINATION_PREAMBLES_R17: Type = sequence(&[
    field("featureCombination-r17", FEATURE_COMBINATION_R17),
    field("startPreambleForThisPartition-r17", int(0, 63)),
    field("numberOfPreamblesPerSSB-ForThisPartition-r17", int(1, 64)),
    optional("ssb-SharedRO-MaskIndex-r17", int(1, 15)),
    optional(
        "groupBconfigured-r17",
        sequence(&[
            field("ra-SizeGroupA-r17", SIZE_GROUP_A),
            field("messagePowerOffsetGroupB-r17", POWER_OFFSET_GROUP_B),
            field("numberOfRA-PreamblesGroupA-r17", int(1, 64)),
        ]),
    ),
    optional("separateMsgA-PUSCH-Config-r17", MSG_A_PUSCH_CONFIG_R16),
    optional("msgA-RSRP-Threshold-r17", RSRP_RANGE),
    optional("rsrp-ThresholdSSB-r17", RSRP_RANGE),
    optional("deltaPreamble-r17", int(-1, 6)),
    ELLIPSIS,
    group(&[
        optional("msg1-RepetitionNum-r18", named("n2 n4 n8 spare1")),
        optional("msg1-RepetitionTimeOffsetROGroup-r18", named("n4 n8 n16 spare1")),
    ]),
]);

const FEATURE_COMBINATION_R17: Type = sequence(&[
    optional("redCap-r17", TRUE),
    optional("smallData-r17", TRUE),
    optional("nsag-r17", list(1, 8, &NSAG_ID_R17)),
    optional("msg3-Repetitions-r17", TRUE),
    optional("msg1-Repetitions-r18", TRUE),
    optional("eRedCap-r18", TRUE),
    optional("spare2", TRUE),
    optional("spare1", TRUE),
]);

pub const ROOT_SEQUENCE_INDEX_R16: Type = choice(&[
    field("l839", int(0, 837)),
    field("l139", int(0, 137)),
    field("l571", int(0, 569)),
    field("l1151", int(0, 1149)),
]);

pub const ADDITIONAL_RACH_CONFIG_R17: Type = sequence(&[
    optional("rach-ConfigCommon-r17", RACH_CONFIG_COMMON),
    optional("msgA-ConfigCommon-r17", MSG_A_CONFIG_COMMON_R16),
    ELLIPSIS,
]);

pub const RACH_CONFIG_TWO_TA_R18: Type = sequence(&[
    field("additionalPCI-andRACH-Index-r18", ADDITIONAL_PCI_INDEX_R17),
    field("rach-ConfigGeneric-r18", RACH_CONFIG_GENERIC),
    optional("ssb-perRACH-Occasion-r18", SSB_PER_RACH_OCCASION),
    field("prach-RootSequenceIndex-r18", ROOT_SEQUENCE_INDEX_R16),
    optional("msg1-SubcarrierSpacing-r18", SUBCARRIER_SPACING),
    ELLIPSIS,
    group(&[optional("twoTA-restrictedSetConfig-r18", RESTRICTED_SET_CONFIG)]),
]);

pub const ADDITIONAL_PCI_INDEX_R17: Type = int(1, 7);

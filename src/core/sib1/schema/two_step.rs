//! Random access in two steps.

use super::random_access::{
    CONTENTION_RESOLUTION_TIMER, FEATURE_COMBINATION_PREAMBLES_R17, OCCASION_AND_PREAMBLES_PER_SSB,
    POWER_OFFSET_GROUP_B, POWER_RAMPING_STEP, PREAMBLE_TRANS_MAX,
    RA_PRIORITIZATION_FOR_ACCESS_IDENTITY_R16, RA_PRIORITIZATION_FOR_SLICING_R17,
    RESTRICTED_SET_CONFIG, ROOT_SEQUENCE_INDEX_R16, SIZE_GROUP_A,
};
use super::serving_cell::SUBCARRIER_SPACING;
use super::{ENABLED, RSRP_RANGE};
use crate::nr::per::notation::*;

pub const MSG_A_PUSCH_CONFIG_R16: Type = sequence(&[
    optional("msgA-PUSCH-ResourceGroupA-r16", MSG_A_PUSCH_RESOURCE_R16),
    optional("msgA-PUSCH-ResourceGroupB-r16", MSG_A_PUSCH_RESOURCE_R16),
    optional("msgA-TransformPrecoder-r16", named("enabled disabled")),
    optional("msgA-DataScramblingIndex-r16", int(0, 1023)),
    optional("msgA-DeltaPreamble-r16", int(-1, 6)),
]);

const MSG_A_PUSCH_RESOURCE_R16: Type = sequence(&[
    field("msgA-MCS-r16", int(0, 15)),
    field("nrofSlotsMsgA-PUSCH-r16", int(1, 4)),
    field("nrofMsgA-PO-PerSlot-r16", named("one two three six")),
    field("msgA-PUSCH-TimeDomainOffset-r16", int(1, 32)),
    optional("msgA-PUSCH-TimeDomainAllocation-r16", int(1, 16)),
    optional("startSymbolAndLengthMsgA-PO-r16", int(0, 127)),
    optional("mappingTypeMsgA-PUSCH-r16", named("typeA typeB")),
    optional("guardPeriodMsgA-PUSCH-r16", int(0, 3)),
    field("guardBandMsgA-PUSCH-r16", int(0, 1)),
    field("frequencyStartMsgA-PUSCH-r16", int(0, 274)),
    field("nrofPRBs-PerMsgA-PO-r16", int(1, 32)),
    field("nrofMsgA-PO-FDM-r16", named("one two four eight")),
    optional("msgA-IntraSlotFrequencyHopping-r16", ENABLED),
    optional("msgA-HoppingBits-r16", bits(2)),
    field("msgA-DMRS-Config-r16", MSG_A_DMRS_CONFIG_R16),
    field("nrofDMRS-Sequences-r16", int(1, 2)),
    optional(
        "msgA-Alpha-r16",
        named("alpha0 alpha04 alpha05 alpha06 alpha07 alpha08 alpha09 alpha1"),
    ),
    optional("interlaceIndexFirstPO-MsgA-PUSCH-r16", int(1, 10)),
    optional("nrofInterlacesPerMsgA-PO-r16", int(1, 10)),
    ELLIPSIS,
]);

const MSG_A_DMRS_CONFIG_R16: Type = sequence(&[
    optional("msgA-DMRS-AdditionalPosition-r16", named("pos0 pos1 pos3")),
    optional("msgA-MaxLength-r16", named("len2")),
    optional("msgA-PUSCH-DMRS-CDM-Group-r16", int(0, 1)),
    optional("msgA-PUSCH-NrofPorts-r16", int(0, 1)),
    optional("msgA-ScramblingID0-r16", int(0, 65535)),
    optional("msgA-ScramblingID1-r16", int(0, 65535)),
]);

pub const MSG_A_CONFIG_COMMON_R16: Type = sequence(&[
    field("rach-ConfigCommonTwoStepRA-r16", RACH_CONFIG_COMMON_TWO_STEP_RA_R16),
    optional("msgA-PUSCH-Config-r16", MSG_A_PUSCH_CONFIG_R16),
]);

const RACH_CONFIG_COMMON_TWO_STEP_RA_R16: Type = sequence(&[
    field("rach-ConfigGenericTwoStepRA-r16", RACH_CONFIG_GENERIC_TWO_STEP_RA_R16),
    optional("msgA-TotalNumberOfRA-Preambles-r16", int(1, 63)),
    optional("msgA-SSB-PerRACH-OccasionAndCB-PreamblesPerSSB-r16", OCCASION_AND_PREAMBLES_PER_SSB),
    optional("msgA-CB-PreamblesPerSSB-PerSharedRO-r16", int(1, 60)),
    optional("msgA-SSB-SharedRO-MaskIndex-r16", int(1, 15)),
    optional("groupB-ConfiguredTwoStepRA-r16", GROUP_B_CONFIGURED_TWO_STEP_RA_R16),
    optional("msgA-PRACH-RootSequenceIndex-r16", ROOT_SEQUENCE_INDEX_R16),
    optional("msgA-TransMax-r16", ATTEMPTS_MAX),
    optional("msgA-RSRP-Threshold-r16", RSRP_RANGE),
    optional("msgA-RSRP-ThresholdSSB-r16", RSRP_RANGE),
    optional("msgA-SubcarrierSpacing-r16", SUBCARRIER_SPACING),
    optional("msgA-RestrictedSetConfig-r16", RESTRICTED_SET_CONFIG),
    optional(
        "ra-PrioritizationForAccessIdentityTwoStep-r16",
        RA_PRIORITIZATION_FOR_ACCESS_IDENTITY_R16,
    ),
    optional("ra-ContentionResolutionTimer-r16", CONTENTION_RESOLUTION_TIMER),
    ELLIPSIS,
    group(&[
        optional("ra-PrioritizationForSlicingTwoStep-r17", RA_PRIORITIZATION_FOR_SLICING_R17),
        optional(
            "featureCombinationPreamblesList-r17",
            list(1, 256, &FEATURE_COMBINATION_PREAMBLES_R17),
        ),
    ]),
]);

const GROUP_B_CONFIGURED_TWO_STEP_RA_R16: Type = sequence(&[
    field("ra-MsgA-SizeGroupA-r16", SIZE_GROUP_A),
    field("messagePowerOffsetGroupB-r16", POWER_OFFSET_GROUP_B),
    field("numberOfRA-PreamblesGroupA-r16", int(1, 64)),
]);

pub const ATTEMPTS_MAX: Type = named("n1 n2 n4 n6 n8 n10 n20 n50 n100 n200");

const RACH_CONFIG_GENERIC_TWO_STEP_RA_R16: Type = sequence(&[
    optional("msgA-PRACH-ConfigurationIndex-r16", int(0, 262)),
    optional("msgA-RO-FDM-r16", named("one two four eight")),
    optional("msgA-RO-FrequencyStart-r16", int(0, 274)),
    optional("msgA-ZeroCorrelationZoneConfig-r16", int(0, 15)),
    optional("msgA-PreamblePowerRampingStep-r16", POWER_RAMPING_STEP),
    optional("msgA-PreambleReceivedTargetPower-r16", int(-202, -60)),
    optional("msgB-ResponseWindow-r16", named("sl1 sl2 sl4 sl8 sl10 sl20 sl40 sl80 sl160 sl320")),
    optional("preambleTransMax-r16", PREAMBLE_TRANS_MAX),
    ELLIPSIS,
    group(&[optional(
        "msgB-ResponseWindow-v1700",
        named("sl240 sl640 sl960 sl1280 sl1920 sl2560"),
    )]),
]);

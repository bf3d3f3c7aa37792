//! The MIB and SIB1 of TS 38.331, Release 18.
//!
//! A constant has the name of its type in the standard. An unnamed type that the standard spells
//! out several times has a name of ours.

mod access;
mod control;
mod paging;
mod random_access;
mod scheduling;
mod serving_cell;
mod two_step;
mod uplink;

pub use self::access::PLMN_IDENTITY;
use self::access::{
    CELL_ACCESS_RELATED_INFO, CONN_EST_FAILURE_CONTROL,
    UAC_ACCESS_CATEGORY1_SELECTION_ASSISTANCE_INFO, UAC_BARRING_INFO_SET,
    UAC_BARRING_INFO_SET_V1700, UAC_BARRING_PER_CAT_LIST, UAC_BARRING_PER_PLMN,
};
use self::control::{CONTROL_RESOURCE_SET_ZERO, SEARCH_SPACE_ZERO};
use self::scheduling::{
    POS_SI_SCHEDULING_INFO_R16, SI_SCHEDULING_INFO, SI_SCHEDULING_INFO_V1700,
    SI_SCHEDULING_INFO_V1740, SI_SCHEDULING_INFO_V1800,
};
use self::serving_cell::SERVING_CELL_CONFIG_COMMON_SIB;
use crate::nr::per::notation::*;

pub const SIB1: Type = sequence(&[
    optional(
        "cellSelectionInfo",
        sequence(&[
            field("q-RxLevMin", Q_RX_LEV_MIN),
            optional("q-RxLevMinOffset", int(1, 8)),
            optional("q-RxLevMinSUL", Q_RX_LEV_MIN),
            optional("q-QualMin", int(-43, -12)),
            optional("q-QualMinOffset", int(1, 8)),
        ]),
    ),
    field("cellAccessRelatedInfo", CELL_ACCESS_RELATED_INFO),
    optional("connEstFailureControl", CONN_EST_FAILURE_CONTROL),
    optional("si-SchedulingInfo", SI_SCHEDULING_INFO),
    optional("servingCellConfigCommon", SERVING_CELL_CONFIG_COMMON_SIB),
    optional("ims-EmergencySupport", TRUE),
    optional("eCallOverIMS-Support", TRUE),
    optional("ue-TimersAndConstants", UE_TIMERS_AND_CONSTANTS),
    optional(
        "uac-BarringInfo",
        sequence(&[
            optional("uac-BarringForCommon", UAC_BARRING_PER_CAT_LIST),
            optional("uac-BarringPerPLMN-List", list(1, 12, &UAC_BARRING_PER_PLMN)),
            field("uac-BarringInfoSetList", list(1, 8, &UAC_BARRING_INFO_SET)),
            optional(
                "uac-AccessCategory1-SelectionAssistanceInfo",
                choice(&[
                    field("plmnCommon", UAC_ACCESS_CATEGORY1_SELECTION_ASSISTANCE_INFO),
                    field(
                        "individualPLMNList",
                        list(2, 12, &UAC_ACCESS_CATEGORY1_SELECTION_ASSISTANCE_INFO),
                    ),
                ]),
            ),
        ]),
    ),
    optional("useFullResumeID", TRUE),
    optional("lateNonCriticalExtension", OCTETS),
    optional("nonCriticalExtension", SIB1_V1610),
]);

const Q_RX_LEV_MIN: Type = int(-70, -22);

const ENABLED: Type = named("enabled");

const RSRP_RANGE: Type = int(0, 127);

const UE_TIMERS_AND_CONSTANTS: Type = sequence(&[
    field("t300", REQUEST_TIMER),
    field("t301", REQUEST_TIMER),
    field("t310", named("ms0 ms50 ms100 ms200 ms500 ms1000 ms2000")),
    field("n310", named("n1 n2 n3 n4 n6 n8 n10 n20")),
    field("t311", named("ms1000 ms3000 ms5000 ms10000 ms15000 ms20000 ms30000")),
    field("n311", named("n1 n2 n3 n4 n5 n6 n8 n10")),
    field("t319", REQUEST_TIMER),
    ELLIPSIS,
]);

const REQUEST_TIMER: Type = named("ms100 ms200 ms300 ms400 ms600 ms1000 ms1500 ms2000");

const SIB1_V1610: Type = sequence(&[
    optional("idleModeMeasurementsEUTRA-r16", TRUE),
    optional("idleModeMeasurementsNR-r16", TRUE),
    optional("posSI-SchedulingInfo-r16", POS_SI_SCHEDULING_INFO_R16),
    optional("nonCriticalExtension", SIB1_V1630),
]);

const SIB1_V1630: Type = sequence(&[
    optional(
        "uac-BarringInfo-v1630",
        sequence(&[field(
            "uac-AC1-SelectAssistInfo-r16",
            list(2, 12, &named("a b c notConfigured")),
        )]),
    ),
    optional("nonCriticalExtension", SIB1_V1700),
]);

const SIB1_V1700: Type = sequence(&[
    optional("hsdn-Cell-r17", TRUE),
    optional(
        "uac-BarringInfo-v1700",
        sequence(&[field("uac-BarringInfoSetList-v1700", list(1, 8, &UAC_BARRING_INFO_SET_V1700))]),
    ),
    optional("sdt-ConfigCommon-r17", SDT_CONFIG_COMMON_SIB_R17),
    optional("redCap-ConfigCommon-r17", RED_CAP_CONFIG_COMMON_SIB_R17),
    optional(
        "featurePriorities-r17",
        sequence(&[
            optional("redCapPriority-r17", FEATURE_PRIORITY_R17),
            optional("slicingPriority-r17", FEATURE_PRIORITY_R17),
            optional("msg3-Repetitions-Priority-r17", FEATURE_PRIORITY_R17),
            optional("sdt-Priority-r17", FEATURE_PRIORITY_R17),
        ]),
    ),
    optional("si-SchedulingInfo-v1700", SI_SCHEDULING_INFO_V1700),
    optional("hyperSFN-r17", bits(10)),
    optional("eDRX-AllowedIdle-r17", TRUE),
    optional("eDRX-AllowedInactive-r17", TRUE),
    optional("intraFreqReselectionRedCap-r17", ALLOWED),
    optional("cellBarredNTN-r17", BARRED),
    optional("nonCriticalExtension", SIB1_V1740),
]);

const SDT_CONFIG_COMMON_SIB_R17: Type = sequence(&[
    optional("sdt-RSRP-Threshold-r17", RSRP_RANGE),
    optional("sdt-LogicalChannelSR-DelayTimer-r17", SR_DELAY_TIMER),
    field(
        "sdt-DataVolumeThreshold-r17",
        named(
            "byte32 byte100 byte200 byte400 byte600 byte800 byte1000 byte2000 byte4000 byte8000 \
             byte9000 byte10000 byte12000 byte24000 byte48000 byte96000",
        ),
    ),
    field("t319a-r17", T319A),
]);

const SR_DELAY_TIMER: Type = named("sf20 sf40 sf64 sf128 sf512 sf1024 sf2560 spare1");

const T319A: Type = named(
    "ms100 ms200 ms300 ms400 ms600 ms1000 ms2000 ms3000 ms4000 spare7 spare6 spare5 spare4 \
     spare3 spare2 spare1",
);

const RED_CAP_CONFIG_COMMON_SIB_R17: Type = sequence(&[
    optional("halfDuplexRedCapAllowed-r17", TRUE),
    optional(
        "cellBarredRedCap-r17",
        sequence(&[
            field("cellBarredRedCap1Rx-r17", BARRED),
            field("cellBarredRedCap2Rx-r17", BARRED),
        ]),
    ),
    ELLIPSIS,
]);

const BARRED: Type = named("barred notBarred");

const FEATURE_PRIORITY_R17: Type = int(0, 7);

const ALLOWED: Type = named("allowed notAllowed");

const SIB1_V1740: Type = sequence(&[
    optional("si-SchedulingInfo-v1740", SI_SCHEDULING_INFO_V1740),
    optional("nonCriticalExtension", SIB1_V1800),
]);

const SIB1_V1800: Type = sequence(&[
    optional("ncr-Support-r18", TRUE),
    optional("mt-SDT-ConfigCommonSIB-r18", MT_SDT_CONFIG_COMMON_SIB_R18),
    optional("musim-CapRestrictionAllowed-r18", TRUE),
    optional(
        "featurePriorities-v1800",
        sequence(&[
            optional("msg1-Repetitions-Priority-r18", FEATURE_PRIORITY_R17),
            optional("eRedCapPriority-r18", FEATURE_PRIORITY_R17),
        ]),
    ),
    optional("si-SchedulingInfo-v1800", SI_SCHEDULING_INFO_V1800),
    optional("cellBarredATG-r18", BARRED),
    optional("cellBarredNES-r18", named("notBarred")),
    optional("mobileIAB-Cell-r18", TRUE),
    optional("eDRX-AllowedInactive-r18", TRUE),
    optional("intraFreqReselection-eRedCap-r18", ALLOWED),
    optional("nonServingCellMII-r18", TRUE),
    optional(
        "sdt-BeamFailureRecoveryProhibitTimer-r18",
        named("ms50 ms100 ms200 ms500 ms1000 ms1500 ms2000 ms3000"),
    ),
    optional("eRedCap-ConfigCommon-r18", ERED_CAP_CONFIG_COMMON_SIB_R18),
    optional("cellBarredFixedVSAT-r18", BARRED),
    optional("cellBarredMobileVSAT-r18", BARRED),
    optional("reselectionMeasurementsNR-r18", TRUE),
    optional("cellBarred2RxXR-r18", named("barred")),
    optional("intraFreqReselection2RxXR-r18", ALLOWED),
    optional("barringExemptEmergencyCall-r18", TRUE),
    optional("n3c-Support-r18", TRUE),
    optional("nonCriticalExtension", REST),
]);

const MT_SDT_CONFIG_COMMON_SIB_R18: Type = sequence(&[
    optional("mt-SDT-RSRP-Threshold-r18", RSRP_RANGE),
    optional("sdt-LogicalChannelSR-DelayTimer-r18", SR_DELAY_TIMER),
    optional("t319a-r18", T319A),
]);

const ERED_CAP_CONFIG_COMMON_SIB_R18: Type = sequence(&[field(
    "cellBarred-eRedCap-r18",
    sequence(&[
        field("cellBarred-eRedCap1Rx-r18", BARRED),
        field("cellBarred-eRedCap2Rx-r18", BARRED),
    ]),
)]);

pub const MIB: Type = sequence(&[
    field("systemFrameNumber", bits(6)),
    field("subCarrierSpacingCommon", named("scs15or60 scs30or120")),
    field("ssb-SubcarrierOffset", int(0, 15)),
    field("dmrs-TypeA-Position", named("pos2 pos3")),
    field("pdcch-ConfigSIB1", PDCCH_CONFIG_SIB1),
    field("cellBarred", BARRED),
    field("intraFreqReselection", ALLOWED),
    field("spare", bits(1)),
]);

const PDCCH_CONFIG_SIB1: Type = sequence(&[
    field("controlResourceSetZero", CONTROL_RESOURCE_SET_ZERO),
    field("searchSpaceZero", SEARCH_SPACE_ZERO),
]);

//! The shape of SIB1 in TS 38.331, Release 18.
//!
//! Whatever follows a `...` carries its own length, so it is skipped and is not listed here.
//! `cellAccessRelatedInfo` and `lateNonCriticalExtension` are read in `message.rs`.

use crate::nr::per::{Field, Note, Type};

const fn field(name: &'static str, of: Type) -> Field {
    Field { name, optional: false, of }
}

const fn optional(name: &'static str, of: Type) -> Field {
    Field { name, optional: true, of }
}

const fn int(low: i32, high: i32) -> Type {
    Type::Number { low, count: (high - low + 1) as u32 }
}

/// An ENUMERATED with this many names.
const fn named(count: u32) -> Type {
    Type::Number { low: 0, count }
}

const fn list(low: u32, high: u32, of: &'static Type) -> Type {
    Type::List { low, high, of }
}

const fn sequence(fields: &'static [Field]) -> Type {
    Type::sequence(false, fields)
}

/// A SEQUENCE that ends with `...`.
const fn extensible(fields: &'static [Field]) -> Type {
    Type::sequence(true, fields)
}

const fn choice(fields: &'static [Field]) -> Type {
    Type::Choice(fields)
}

/// An ENUMERATED with one name, whose presence says it all.
const FLAG: Type = named(1);
const NULL: Type = Type::Bits(0);

/// The field before `cellAccessRelatedInfo`.
pub const FIRST: Field = optional(
    "cellSelectionInfo",
    sequence(&[
        field("q-RxLevMin", int(-70, -22)),
        optional("q-RxLevMinOffset", int(1, 8)),
        optional("q-RxLevMinSUL", int(-70, -22)),
        optional("q-QualMin", int(-43, -12)),
        optional("q-QualMinOffset", int(1, 8)),
    ]),
);

/// The fields between `cellAccessRelatedInfo` and `lateNonCriticalExtension`.
pub const MIDDLE: [Field; 8] = [
    optional("connEstFailureControl", CONN_EST_FAILURE_CONTROL),
    optional("si-SchedulingInfo", SI_SCHEDULING_INFO),
    optional("servingCellConfigCommon", SERVING_CELL_CONFIG_COMMON_SIB),
    optional("ims-EmergencySupport", FLAG),
    optional("eCallOverIMS-Support", FLAG),
    optional("ue-TimersAndConstants", UE_TIMERS_AND_CONSTANTS),
    optional(
        "uac-BarringInfo",
        sequence(&[
            optional("uac-BarringForCommon", list(1, 63, &UAC_BARRING_PER_CAT)),
            optional("uac-BarringPerPLMN-List", list(1, 12, &UAC_BARRING_PER_PLMN)),
            field("uac-BarringInfoSetList", list(1, 8, &UAC_BARRING_INFO_SET)),
            optional(
                "uac-AccessCategory1-SelectionAssistanceInfo",
                choice(&[
                    field("plmnCommon", named(3)),
                    field("individualPLMNList", list(2, 12, &named(3))),
                ]),
            ),
        ]),
    ),
    optional("useFullResumeID", FLAG),
];

/// The field after `lateNonCriticalExtension`.
pub const LAST: Field = optional("nonCriticalExtension", SIB1_V1610);

const CONN_EST_FAILURE_CONTROL: Type = sequence(&[
    field("connEstFailCount", named(4)),
    field("connEstFailOffsetValidity", named(8)),
    optional("connEstFailOffset", int(0, 15)),
]);

const SI_SCHEDULING_INFO: Type = extensible(&[
    field("schedulingInfoList", list(1, 32, &SCHEDULING_INFO)),
    field("si-WindowLength", named(11)),
    optional("si-RequestConfig", SI_REQUEST_CONFIG),
    optional("si-RequestConfigSUL", SI_REQUEST_CONFIG),
    optional("systemInformationAreaID", Type::Bits(24)),
]);

const SCHEDULING_INFO: Type = sequence(&[
    field("si-BroadcastStatus", named(2)),
    field("si-Periodicity", named(7)),
    field("sib-MappingInfo", list(1, 32, &SIB_TYPE_INFO)),
]);

const SIB_TYPE_INFO: Type = sequence(&[
    field("type", Type::OpenEnum(16)),
    optional("valueTag", int(0, 31)),
    optional("areaScope", FLAG),
]);

const SI_REQUEST_CONFIG: Type = sequence(&[
    optional(
        "rach-OccasionsSI",
        sequence(&[
            field("rach-ConfigSI", RACH_CONFIG_GENERIC),
            field("ssb-perRACH-Occasion", named(8)),
        ]),
    ),
    optional("si-RequestPeriod", named(8)),
    field("si-RequestResources", list(1, 32, &SI_REQUEST_RESOURCES)),
]);

const RACH_CONFIG_GENERIC: Type = extensible(&[
    field("prach-ConfigurationIndex", int(0, 255)),
    field("msg1-FDM", named(4)),
    field("msg1-FrequencyStart", int(0, 274)),
    field("zeroCorrelationZoneConfig", int(0, 15)),
    field("preambleReceivedTargetPower", int(-202, -60)),
    field("preambleTransMax", named(11)),
    field("powerRampingStep", named(4)),
    field("ra-ResponseWindow", named(8)),
]);

const SI_REQUEST_RESOURCES: Type = sequence(&[
    field("ra-PreambleStartIndex", int(0, 63)),
    optional("ra-AssociationPeriodIndex", int(0, 15)),
    optional("ra-ssb-OccasionMaskIndex", int(0, 15)),
]);

const SERVING_CELL_CONFIG_COMMON_SIB: Type = extensible(&[
    field("downlinkConfigCommon", DOWNLINK_CONFIG_COMMON_SIB),
    optional("uplinkConfigCommon", UPLINK_CONFIG_COMMON_SIB),
    optional("supplementaryUplink", UPLINK_CONFIG_COMMON_SIB),
    optional("n-TimingAdvanceOffset", named(3)),
    field(
        "ssb-PositionsInBurst",
        sequence(&[field("inOneGroup", Type::Bits(8)), optional("groupPresence", Type::Bits(8))]),
    ),
    field("ssb-PeriodicityServingCell", named(6)),
    optional("tdd-UL-DL-ConfigurationCommon", TDD_UL_DL_CONFIG_COMMON),
    field("ss-PBCH-BlockPower", int(-60, 50)),
]);

const DOWNLINK_CONFIG_COMMON_SIB: Type = extensible(&[
    field("frequencyInfoDL", FREQUENCY_INFO_DL_SIB),
    field("initialDownlinkBWP", BWP_DOWNLINK_COMMON),
    field("bcch-Config", BCCH_CONFIG),
    field("pcch-Config", PCCH_CONFIG),
]);

const FREQUENCY_INFO_DL_SIB: Type = sequence(&[
    field(
        "frequencyBandList",
        list(
            1,
            8,
            &sequence(&[
                optional("freqBandIndicatorNR", Type::Noted(Note::Band, &int(1, 1024))),
                optional("nr-NS-PmaxList", list(1, 8, &NR_NS_PMAX_VALUE)),
            ]),
        ),
    ),
    field("offsetToPointA", int(0, 2199)),
    field("scs-SpecificCarrierList", list(1, 5, &SCS_SPECIFIC_CARRIER)),
]);

const NR_MULTI_BAND_INFO: Type = sequence(&[
    optional("freqBandIndicatorNR", int(1, 1024)),
    optional("nr-NS-PmaxList", list(1, 8, &NR_NS_PMAX_VALUE)),
]);

const NR_NS_PMAX_VALUE: Type = sequence(&[
    optional("additionalPmax", int(-30, 33)),
    field("additionalSpectrumEmission", int(0, 7)),
]);

const SCS_SPECIFIC_CARRIER: Type = extensible(&[
    field("offsetToCarrier", int(0, 2199)),
    field("subcarrierSpacing", named(8)),
    field("carrierBandwidth", int(1, 275)),
]);

const BWP_DOWNLINK_COMMON: Type = extensible(&[
    field(
        "genericParameters",
        sequence(&[
            field("locationAndBandwidth", int(0, 37949)),
            field("subcarrierSpacing", Type::Noted(Note::SubcarrierSpacing, &named(8))),
            optional("cyclicPrefix", FLAG),
        ]),
    ),
    optional(
        "pdcch-ConfigCommon",
        choice(&[field("release", NULL), field("setup", PDCCH_CONFIG_COMMON)]),
    ),
    optional(
        "pdsch-ConfigCommon",
        choice(&[field("release", NULL), field("setup", PDSCH_CONFIG_COMMON)]),
    ),
]);

const BWP: Type = sequence(&[
    field("locationAndBandwidth", int(0, 37949)),
    field("subcarrierSpacing", named(8)),
    optional("cyclicPrefix", FLAG),
]);

const PDCCH_CONFIG_COMMON: Type = extensible(&[
    optional("controlResourceSetZero", int(0, 15)),
    optional("commonControlResourceSet", CONTROL_RESOURCE_SET),
    optional("searchSpaceZero", int(0, 15)),
    optional("commonSearchSpaceList", list(1, 4, &SEARCH_SPACE)),
    optional("searchSpaceSIB1", int(0, 39)),
    optional("searchSpaceOtherSystemInformation", int(0, 39)),
    optional("pagingSearchSpace", int(0, 39)),
    optional("ra-SearchSpace", int(0, 39)),
]);

const CONTROL_RESOURCE_SET: Type = extensible(&[
    field("controlResourceSetId", int(0, 11)),
    field("frequencyDomainResources", Type::Bits(45)),
    field("duration", int(1, 3)),
    field(
        "cce-REG-MappingType",
        choice(&[
            field(
                "interleaved",
                sequence(&[
                    field("reg-BundleSize", named(3)),
                    field("interleaverSize", named(3)),
                    optional("shiftIndex", int(0, 274)),
                ]),
            ),
            field("nonInterleaved", NULL),
        ]),
    ),
    field("precoderGranularity", named(2)),
    optional("tci-StatesPDCCH-ToAddList", list(1, 64, &int(0, 127))),
    optional("tci-StatesPDCCH-ToReleaseList", list(1, 64, &int(0, 127))),
    optional("tci-PresentInDCI", FLAG),
    optional("pdcch-DMRS-ScramblingID", int(0, 65535)),
]);

const SEARCH_SPACE: Type = sequence(&[
    field("searchSpaceId", int(0, 39)),
    optional("controlResourceSetId", int(0, 11)),
    optional(
        "monitoringSlotPeriodicityAndOffset",
        choice(&[
            field("sl1", NULL),
            field("sl2", int(0, 1)),
            field("sl4", int(0, 3)),
            field("sl5", int(0, 4)),
            field("sl8", int(0, 7)),
            field("sl10", int(0, 9)),
            field("sl16", int(0, 15)),
            field("sl20", int(0, 19)),
            field("sl40", int(0, 39)),
            field("sl80", int(0, 79)),
            field("sl160", int(0, 159)),
            field("sl320", int(0, 319)),
            field("sl640", int(0, 639)),
            field("sl1280", int(0, 1279)),
            field("sl2560", int(0, 2559)),
        ]),
    ),
    optional("duration", int(2, 2559)),
    optional("monitoringSymbolsWithinSlot", Type::Bits(14)),
    optional(
        "nrofCandidates",
        sequence(&[
            field("aggregationLevel1", named(8)),
            field("aggregationLevel2", named(8)),
            field("aggregationLevel4", named(8)),
            field("aggregationLevel8", named(8)),
            field("aggregationLevel16", named(8)),
        ]),
    ),
    optional(
        "searchSpaceType",
        choice(&[
            field(
                "common",
                sequence(&[
                    optional("dci-Format0-0-AndFormat1-0", extensible(&[])),
                    optional(
                        "dci-Format2-0",
                        extensible(&[field(
                            "nrofCandidates-SFI",
                            sequence(&[
                                optional("aggregationLevel1", named(2)),
                                optional("aggregationLevel2", named(2)),
                                optional("aggregationLevel4", named(2)),
                                optional("aggregationLevel8", named(2)),
                                optional("aggregationLevel16", named(2)),
                            ]),
                        )]),
                    ),
                    optional("dci-Format2-1", extensible(&[])),
                    optional("dci-Format2-2", extensible(&[])),
                    optional(
                        "dci-Format2-3",
                        extensible(&[optional("dummy1", named(8)), field("dummy2", named(2))]),
                    ),
                ]),
            ),
            field("ue-Specific", extensible(&[field("dci-Formats", named(2))])),
        ]),
    ),
]);

const PDSCH_CONFIG_COMMON: Type = extensible(&[optional(
    "pdsch-TimeDomainAllocationList",
    list(1, 16, &PDSCH_TIME_DOMAIN_RESOURCE_ALLOCATION),
)]);

const PDSCH_TIME_DOMAIN_RESOURCE_ALLOCATION: Type = sequence(&[
    optional("k0", int(0, 32)),
    field("mappingType", named(2)),
    field("startSymbolAndLength", int(0, 127)),
]);

const BCCH_CONFIG: Type = extensible(&[field("modificationPeriodCoeff", named(4))]);

const PCCH_CONFIG: Type = extensible(&[
    field("defaultPagingCycle", named(4)),
    field(
        "nAndPagingFrameOffset",
        choice(&[
            field("oneT", NULL),
            field("halfT", int(0, 1)),
            field("quarterT", int(0, 3)),
            field("oneEighthT", int(0, 7)),
            field("oneSixteenthT", int(0, 15)),
        ]),
    ),
    field("ns", named(3)),
    optional(
        "firstPDCCH-MonitoringOccasionOfPO",
        choice(&[
            field("sCS15KHZoneT", list(1, 4, &int(0, 139))),
            field("sCS30KHZoneT-SCS15KHZhalfT", list(1, 4, &int(0, 279))),
            field("sCS60KHZoneT-SCS30KHZhalfT-SCS15KHZquarterT", list(1, 4, &int(0, 559))),
            field(
                "sCS120KHZoneT-SCS60KHZhalfT-SCS30KHZquarterT-SCS15KHZoneEighthT",
                list(1, 4, &int(0, 1119)),
            ),
            field(
                "sCS120KHZhalfT-SCS60KHZquarterT-SCS30KHZoneEighthT-SCS15KHZoneSixteenthT",
                list(1, 4, &int(0, 2239)),
            ),
            field(
                "sCS480KHZoneT-SCS120KHZquarterT-SCS60KHZoneEighthT-SCS30KHZoneSixteenthT",
                list(1, 4, &int(0, 4479)),
            ),
            field(
                "sCS480KHZhalfT-SCS120KHZoneEighthT-SCS60KHZoneSixteenthT",
                list(1, 4, &int(0, 8959)),
            ),
            field("sCS480KHZquarterT-SCS120KHZoneSixteenthT", list(1, 4, &int(0, 17919))),
        ]),
    ),
]);

const UPLINK_CONFIG_COMMON_SIB: Type = sequence(&[
    field("frequencyInfoUL", FREQUENCY_INFO_UL_SIB),
    field("initialUplinkBWP", BWP_UPLINK_COMMON),
    field("timeAlignmentTimerCommon", named(8)),
]);

const FREQUENCY_INFO_UL_SIB: Type = extensible(&[
    optional("frequencyBandList", list(1, 8, &NR_MULTI_BAND_INFO)),
    optional("absoluteFrequencyPointA", int(0, 3279165)),
    field("scs-SpecificCarrierList", list(1, 5, &SCS_SPECIFIC_CARRIER)),
    optional("p-Max", int(-30, 33)),
    optional("frequencyShift7p5khz", FLAG),
]);

const BWP_UPLINK_COMMON: Type = extensible(&[
    field("genericParameters", BWP),
    optional(
        "rach-ConfigCommon",
        choice(&[field("release", NULL), field("setup", RACH_CONFIG_COMMON)]),
    ),
    optional(
        "pusch-ConfigCommon",
        choice(&[field("release", NULL), field("setup", PUSCH_CONFIG_COMMON)]),
    ),
    optional(
        "pucch-ConfigCommon",
        choice(&[field("release", NULL), field("setup", PUCCH_CONFIG_COMMON)]),
    ),
]);

const RACH_CONFIG_COMMON: Type = extensible(&[
    field("rach-ConfigGeneric", RACH_CONFIG_GENERIC),
    optional("totalNumberOfRA-Preambles", int(1, 63)),
    optional(
        "ssb-perRACH-OccasionAndCB-PreamblesPerSSB",
        choice(&[
            field("oneEighth", named(16)),
            field("oneFourth", named(16)),
            field("oneHalf", named(16)),
            field("one", named(16)),
            field("two", named(8)),
            field("four", int(1, 16)),
            field("eight", int(1, 8)),
            field("sixteen", int(1, 4)),
        ]),
    ),
    optional(
        "groupBconfigured",
        sequence(&[
            field("ra-Msg3SizeGroupA", named(16)),
            field("messagePowerOffsetGroupB", named(8)),
            field("numberOfRA-PreamblesGroupA", int(1, 64)),
        ]),
    ),
    field("ra-ContentionResolutionTimer", named(8)),
    optional("rsrp-ThresholdSSB", int(0, 127)),
    optional("rsrp-ThresholdSSB-SUL", int(0, 127)),
    field(
        "prach-RootSequenceIndex",
        choice(&[field("l839", int(0, 837)), field("l139", int(0, 137))]),
    ),
    optional("msg1-SubcarrierSpacing", named(8)),
    field("restrictedSetConfig", named(3)),
    optional("msg3-transformPrecoder", FLAG),
]);

const PUSCH_CONFIG_COMMON: Type = extensible(&[
    optional("groupHoppingEnabledTransformPrecoding", FLAG),
    optional("pusch-TimeDomainAllocationList", list(1, 16, &PUSCH_TIME_DOMAIN_RESOURCE_ALLOCATION)),
    optional("msg3-DeltaPreamble", int(-1, 6)),
    optional("p0-NominalWithGrant", int(-202, 24)),
]);

const PUSCH_TIME_DOMAIN_RESOURCE_ALLOCATION: Type = sequence(&[
    optional("k2", int(0, 32)),
    field("mappingType", named(2)),
    field("startSymbolAndLength", int(0, 127)),
]);

const PUCCH_CONFIG_COMMON: Type = extensible(&[
    optional("pucch-ResourceCommon", int(0, 15)),
    field("pucch-GroupHopping", named(3)),
    optional("hoppingId", int(0, 1023)),
    optional("p0-nominal", int(-202, 24)),
]);

const TDD_UL_DL_CONFIG_COMMON: Type = extensible(&[
    field("referenceSubcarrierSpacing", named(8)),
    field("pattern1", TDD_UL_DL_PATTERN),
    optional("pattern2", TDD_UL_DL_PATTERN),
]);

const TDD_UL_DL_PATTERN: Type = extensible(&[
    field("dl-UL-TransmissionPeriodicity", named(8)),
    field("nrofDownlinkSlots", int(0, 320)),
    field("nrofDownlinkSymbols", int(0, 13)),
    field("nrofUplinkSlots", int(0, 320)),
    field("nrofUplinkSymbols", int(0, 13)),
]);

const UE_TIMERS_AND_CONSTANTS: Type = extensible(&[
    field("t300", named(8)),
    field("t301", named(8)),
    field("t310", named(7)),
    field("n310", named(8)),
    field("t311", named(7)),
    field("n311", named(8)),
    field("t319", named(8)),
]);

const UAC_BARRING_PER_CAT: Type =
    sequence(&[field("accessCategory", int(1, 63)), field("uac-barringInfoSetIndex", int(1, 8))]);

const UAC_BARRING_PER_PLMN: Type = sequence(&[
    field("plmn-IdentityIndex", int(1, 12)),
    optional(
        "uac-ACBarringListType",
        choice(&[
            field("uac-ImplicitACBarringList", list(63, 63, &int(1, 8))),
            field("uac-ExplicitACBarringList", list(1, 63, &UAC_BARRING_PER_CAT)),
        ]),
    ),
]);

const UAC_BARRING_INFO_SET: Type = sequence(&[
    field("uac-BarringFactor", named(16)),
    field("uac-BarringTime", named(8)),
    field("uac-BarringForAccessIdentity", Type::Bits(7)),
]);

const SIB1_V1610: Type = sequence(&[
    optional("idleModeMeasurementsEUTRA-r16", FLAG),
    optional("idleModeMeasurementsNR-r16", FLAG),
    optional("posSI-SchedulingInfo-r16", POS_SI_SCHEDULING_INFO_R16),
    optional("nonCriticalExtension", SIB1_V1630),
]);

const POS_SI_SCHEDULING_INFO_R16: Type = extensible(&[
    field("posSchedulingInfoList-r16", list(1, 32, &POS_SCHEDULING_INFO_R16)),
    optional("posSI-RequestConfig-r16", SI_REQUEST_CONFIG),
    optional("posSI-RequestConfigSUL-r16", SI_REQUEST_CONFIG),
]);

const POS_SCHEDULING_INFO_R16: Type = extensible(&[
    optional("offsetToSI-Used-r16", FLAG),
    field("posSI-Periodicity-r16", named(7)),
    field("posSI-BroadcastStatus-r16", named(2)),
    field("posSIB-MappingInfo-r16", list(1, 32, &POS_SIB_TYPE_R16)),
]);

const POS_SIB_TYPE_R16: Type = sequence(&[
    optional("encrypted-r16", FLAG),
    optional("gnss-id-r16", GNSS_ID_R16),
    optional("sbas-id-r16", SBAS_ID_R16),
    field("posSibType-r16", Type::OpenEnum(37)),
    optional("areaScope-r16", FLAG),
]);

const GNSS_ID_R16: Type = extensible(&[field("gnss-id-r16", Type::OpenEnum(6))]);

const SBAS_ID_R16: Type = extensible(&[field("sbas-id-r16", Type::OpenEnum(4))]);

const SIB1_V1630: Type = sequence(&[
    optional(
        "uac-BarringInfo-v1630",
        sequence(&[field("uac-AC1-SelectAssistInfo-r16", list(2, 12, &named(4)))]),
    ),
    optional("nonCriticalExtension", SIB1_V1700),
]);

const SIB1_V1700: Type = sequence(&[
    optional("hsdn-Cell-r17", FLAG),
    optional(
        "uac-BarringInfo-v1700",
        sequence(&[field("uac-BarringInfoSetList-v1700", list(1, 8, &UAC_BARRING_INFO_SET_V1700))]),
    ),
    optional("sdt-ConfigCommon-r17", SDT_CONFIG_COMMON_SIB_R17),
    optional("redCap-ConfigCommon-r17", RED_CAP_CONFIG_COMMON_SIB_R17),
    optional(
        "featurePriorities-r17",
        sequence(&[
            optional("redCapPriority-r17", int(0, 7)),
            optional("slicingPriority-r17", int(0, 7)),
            optional("msg3-Repetitions-Priority-r17", int(0, 7)),
            optional("sdt-Priority-r17", int(0, 7)),
        ]),
    ),
    optional("si-SchedulingInfo-v1700", SI_SCHEDULING_INFO_V1700),
    optional("hyperSFN-r17", Type::Bits(10)),
    optional("eDRX-AllowedIdle-r17", FLAG),
    optional("eDRX-AllowedInactive-r17", FLAG),
    optional("intraFreqReselectionRedCap-r17", named(2)),
    optional("cellBarredNTN-r17", named(2)),
    optional("nonCriticalExtension", SIB1_V1740),
]);

const UAC_BARRING_INFO_SET_V1700: Type =
    sequence(&[optional("uac-BarringFactorForAI3-r17", named(16))]);

const SDT_CONFIG_COMMON_SIB_R17: Type = sequence(&[
    optional("sdt-RSRP-Threshold-r17", int(0, 127)),
    optional("sdt-LogicalChannelSR-DelayTimer-r17", named(8)),
    field("sdt-DataVolumeThreshold-r17", named(16)),
    field("t319a-r17", named(16)),
]);

const RED_CAP_CONFIG_COMMON_SIB_R17: Type = extensible(&[
    optional("halfDuplexRedCapAllowed-r17", FLAG),
    optional(
        "cellBarredRedCap-r17",
        sequence(&[
            field("cellBarredRedCap1Rx-r17", named(2)),
            field("cellBarredRedCap2Rx-r17", named(2)),
        ]),
    ),
]);

const SI_SCHEDULING_INFO_V1700: Type = sequence(&[
    field("schedulingInfoList2-r17", list(1, 32, &SCHEDULING_INFO2_R17)),
    optional("dummy", SI_REQUEST_CONFIG),
]);

const SCHEDULING_INFO2_R17: Type = sequence(&[
    field("si-BroadcastStatus-r17", named(2)),
    field("si-WindowPosition-r17", int(1, 256)),
    field("si-Periodicity-r17", named(7)),
    field("sib-MappingInfo-r17", list(1, 32, &SIB_TYPE_INFO_V1700)),
]);

const SIB_TYPE_INFO_V1700: Type = sequence(&[
    field(
        "sibType-r17",
        choice(&[
            field("type1-r17", Type::OpenEnum(16)),
            field(
                "type2-r17",
                sequence(&[
                    field("posSibType-r17", Type::OpenEnum(16)),
                    optional("encrypted-r17", FLAG),
                    optional("gnss-id-r17", GNSS_ID_R16),
                    optional("sbas-id-r17", SBAS_ID_R16),
                ]),
            ),
        ]),
    ),
    optional("valueTag-r17", int(0, 31)),
    optional("areaScope-r17", FLAG),
]);

const SIB1_V1740: Type = sequence(&[
    optional("si-SchedulingInfo-v1740", SI_SCHEDULING_INFO_V1740),
    optional("nonCriticalExtension", SIB1_V1800),
]);

const SI_SCHEDULING_INFO_V1740: Type =
    sequence(&[optional("si-RequestConfigRedCap-r17", SI_REQUEST_CONFIG)]);

const SIB1_V1800: Type = sequence(&[
    optional("ncr-Support-r18", FLAG),
    optional("mt-SDT-ConfigCommonSIB-r18", MT_SDT_CONFIG_COMMON_SIB_R18),
    optional("musim-CapRestrictionAllowed-r18", FLAG),
    optional(
        "featurePriorities-v1800",
        sequence(&[
            optional("msg1-Repetitions-Priority-r18", int(0, 7)),
            optional("eRedCapPriority-r18", int(0, 7)),
        ]),
    ),
    optional("si-SchedulingInfo-v1800", SI_SCHEDULING_INFO_V1800),
    optional("cellBarredATG-r18", named(2)),
    optional("cellBarredNES-r18", FLAG),
    optional("mobileIAB-Cell-r18", FLAG),
    optional("eDRX-AllowedInactive-r18", FLAG),
    optional("intraFreqReselection-eRedCap-r18", named(2)),
    optional("nonServingCellMII-r18", FLAG),
    optional("sdt-BeamFailureRecoveryProhibitTimer-r18", named(8)),
    optional("eRedCap-ConfigCommon-r18", ERED_CAP_CONFIG_COMMON_SIB_R18),
    optional("cellBarredFixedVSAT-r18", named(2)),
    optional("cellBarredMobileVSAT-r18", named(2)),
    optional("reselectionMeasurementsNR-r18", FLAG),
    optional("cellBarred2RxXR-r18", FLAG),
    optional("intraFreqReselection2RxXR-r18", named(2)),
    optional("barringExemptEmergencyCall-r18", FLAG),
    optional("n3c-Support-r18", FLAG),
    optional("nonCriticalExtension", Type::Future),
]);

const MT_SDT_CONFIG_COMMON_SIB_R18: Type = sequence(&[
    optional("mt-SDT-RSRP-Threshold-r18", int(0, 127)),
    optional("sdt-LogicalChannelSR-DelayTimer-r18", named(8)),
    optional("t319a-r18", named(16)),
]);

const SI_SCHEDULING_INFO_V1800: Type = sequence(&[
    optional("si-RequestConfigMSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
    optional("si-RequestConfigRedCap-MSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
    optional("si-RequestConfigSUL-MSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
]);

const SI_REQUEST_CONFIG_REPETITION_R18: Type = extensible(&[
    optional(
        "rach-OccasionsSI-r18",
        sequence(&[
            field("rach-ConfigSI-r18", RACH_CONFIG_GENERIC),
            field("ssb-perRACH-Occasion-r18", named(8)),
        ]),
    ),
    optional(
        "si-RequestResourcesRepetitionNum2-r18",
        list(1, 32, &SI_REQUEST_RESOURCES_REPETITION_R18),
    ),
    optional(
        "si-RequestResourcesRepetitionNum4-r18",
        list(1, 32, &SI_REQUEST_RESOURCES_REPETITION_R18),
    ),
    optional(
        "si-RequestResourcesRepetitionNum8-r18",
        list(1, 32, &SI_REQUEST_RESOURCES_REPETITION_R18),
    ),
]);

const SI_REQUEST_RESOURCES_REPETITION_R18: Type =
    sequence(&[field("ra-PreambleStartIndex-r18", int(0, 63))]);

const ERED_CAP_CONFIG_COMMON_SIB_R18: Type = sequence(&[field(
    "cellBarred-eRedCap-r18",
    sequence(&[
        field("cellBarred-eRedCap1Rx-r18", named(2)),
        field("cellBarred-eRedCap2Rx-r18", named(2)),
    ]),
)]);

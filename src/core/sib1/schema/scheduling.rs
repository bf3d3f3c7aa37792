//! When the other system information is sent, and how to ask for it.

use super::random_access::{RACH_CONFIG_GENERIC, SSB_PER_RACH_OCCASION};
use crate::nr::per::notation::*;

pub const SI_SCHEDULING_INFO: Type = sequence(&[
    field("schedulingInfoList", list(1, 32, &SCHEDULING_INFO)),
    field(
        "si-WindowLength",
        named("s5 s10 s20 s40 s80 s160 s320 s640 s1280 s2560-v1710 s5120-v1710"),
    ),
    optional("si-RequestConfig", SI_REQUEST_CONFIG),
    optional("si-RequestConfigSUL", SI_REQUEST_CONFIG),
    optional("systemInformationAreaID", bits(24)),
    ELLIPSIS,
]);

const SCHEDULING_INFO: Type = sequence(&[
    field("si-BroadcastStatus", BROADCAST_STATUS),
    field("si-Periodicity", SI_PERIODICITY),
    field("sib-MappingInfo", list(1, 32, &SIB_TYPE_INFO)),
]);

const BROADCAST_STATUS: Type = named("broadcasting notBroadcasting");

const SI_PERIODICITY: Type = named("rf8 rf16 rf32 rf64 rf128 rf256 rf512");

const SIB_TYPE_INFO: Type = sequence(&[
    field(
        "type",
        named(
            "sibType2 sibType3 sibType4 sibType5 sibType6 sibType7 sibType8 sibType9 \
             sibType10-v1610 sibType11-v1610 sibType12-v1610 sibType13-v1610 sibType14-v1610 \
             spare3 spare2 spare1 ...",
        ),
    ),
    optional("valueTag", int(0, 31)),
    optional("areaScope", TRUE),
]);

const SI_REQUEST_CONFIG: Type = sequence(&[
    optional(
        "rach-OccasionsSI",
        sequence(&[
            field("rach-ConfigSI", RACH_CONFIG_GENERIC),
            field("ssb-perRACH-Occasion", SSB_PER_RACH_OCCASION),
        ]),
    ),
    optional("si-RequestPeriod", named("one two four six eight ten twelve sixteen")),
    field("si-RequestResources", list(1, 32, &SI_REQUEST_RESOURCES)),
]);

const SI_REQUEST_RESOURCES: Type = sequence(&[
    field("ra-PreambleStartIndex", int(0, 63)),
    optional("ra-AssociationPeriodIndex", int(0, 15)),
    optional("ra-ssb-OccasionMaskIndex", int(0, 15)),
]);

pub const POS_SI_SCHEDULING_INFO_R16: Type = sequence(&[
    field("posSchedulingInfoList-r16", list(1, 32, &POS_SCHEDULING_INFO_R16)),
    optional("posSI-RequestConfig-r16", SI_REQUEST_CONFIG),
    optional("posSI-RequestConfigSUL-r16", SI_REQUEST_CONFIG),
    ELLIPSIS,
    group(&[optional("posSI-RequestConfigRedCap-r17", SI_REQUEST_CONFIG)]),
    group(&[
        optional("posSI-RequestConfigMSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
        optional("posSI-RequestConfigSUL-MSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
        optional("posSI-RequestConfigRedCap-MSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
    ]),
]);

const POS_SCHEDULING_INFO_R16: Type = sequence(&[
    optional("offsetToSI-Used-r16", TRUE),
    field("posSI-Periodicity-r16", SI_PERIODICITY),
    field("posSI-BroadcastStatus-r16", BROADCAST_STATUS),
    field("posSIB-MappingInfo-r16", list(1, 32, &POS_SIB_TYPE_R16)),
    ELLIPSIS,
]);

const POS_SIB_TYPE_R16: Type = sequence(&[
    optional("encrypted-r16", TRUE),
    optional("gnss-id-r16", GNSS_ID_R16),
    optional("sbas-id-r16", SBAS_ID_R16),
    field(
        "posSibType-r16",
        named(
            "posSibType1-1 posSibType1-2 posSibType1-3 posSibType1-4 posSibType1-5 \
             posSibType1-6 posSibType1-7 posSibType1-8 posSibType2-1 posSibType2-2 \
             posSibType2-3 posSibType2-4 posSibType2-5 posSibType2-6 posSibType2-7 \
             posSibType2-8 posSibType2-9 posSibType2-10 posSibType2-11 posSibType2-12 \
             posSibType2-13 posSibType2-14 posSibType2-15 posSibType2-16 posSibType2-17 \
             posSibType2-18 posSibType2-19 posSibType2-20 posSibType2-21 posSibType2-22 \
             posSibType2-23 posSibType3-1 posSibType4-1 posSibType5-1 posSibType6-1 \
             posSibType6-2 posSibType6-3 ...",
        ),
    ),
    optional("areaScope-r16", TRUE),
]);

const GNSS_ID_R16: Type = sequence(&[
    field("gnss-id-r16", named("gps sbas qzss galileo glonass bds ... navic-v1760")),
    ELLIPSIS,
]);

const SBAS_ID_R16: Type =
    sequence(&[field("sbas-id-r16", named("waas egnos msas gagan ...")), ELLIPSIS]);

const SI_REQUEST_CONFIG_REPETITION_R18: Type = sequence(&[
    optional(
        "rach-OccasionsSI-r18",
        sequence(&[
            field("rach-ConfigSI-r18", RACH_CONFIG_GENERIC),
            field("ssb-perRACH-Occasion-r18", SSB_PER_RACH_OCCASION),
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
    ELLIPSIS,
]);

const SI_REQUEST_RESOURCES_REPETITION_R18: Type =
    sequence(&[field("ra-PreambleStartIndex-r18", int(0, 63))]);

pub const SI_SCHEDULING_INFO_V1700: Type = sequence(&[
    field("schedulingInfoList2-r17", list(1, 32, &SCHEDULING_INFO2_R17)),
    optional("dummy", SI_REQUEST_CONFIG),
]);

const SCHEDULING_INFO2_R17: Type = sequence(&[
    field("si-BroadcastStatus-r17", BROADCAST_STATUS),
    field("si-WindowPosition-r17", int(1, 256)),
    field("si-Periodicity-r17", SI_PERIODICITY),
    field("sib-MappingInfo-r17", list(1, 32, &SIB_TYPE_INFO_V1700)),
]);

const SIB_TYPE_INFO_V1700: Type = sequence(&[
    field(
        "sibType-r17",
        choice(&[
            field(
                "type1-r17",
                named(
                    "sibType15 sibType16 sibType17 sibType18 sibType19 sibType20 sibType21 \
                     sibType22-v1800 sibType23-v1800 sibType24-v1800 sibType25-v1800 \
                     sibType17bis-v1820 spare4 spare3 spare2 spare1 ...",
                ),
            ),
            field(
                "type2-r17",
                sequence(&[
                    field(
                        "posSibType-r17",
                        named(
                            "posSibType1-9 posSibType1-10 posSibType2-24 posSibType2-25 \
                             posSibType6-4 posSibType6-5 posSibType6-6 posSibType2-17a-v1770 \
                             posSibType2-18a-v1770 posSibType2-20a-v1770 posSibType1-11-v1800 \
                             posSibType1-12-v1800 posSibType2-26-v1800 posSibType2-27-v1800 \
                             posSibType6-7-v1800 posSibType7-1-v1800 ... posSibType7-2-v1800 \
                             posSibType7-3-v1800 posSibType7-4-v1800",
                        ),
                    ),
                    optional("encrypted-r17", TRUE),
                    optional("gnss-id-r17", GNSS_ID_R16),
                    optional("sbas-id-r17", SBAS_ID_R16),
                ]),
            ),
        ]),
    ),
    optional("valueTag-r17", int(0, 31)),
    optional("areaScope-r17", TRUE),
]);

pub const SI_SCHEDULING_INFO_V1740: Type =
    sequence(&[optional("si-RequestConfigRedCap-r17", SI_REQUEST_CONFIG)]);

pub const SI_SCHEDULING_INFO_V1800: Type = sequence(&[
    optional("si-RequestConfigMSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
    optional("si-RequestConfigRedCap-MSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
    optional("si-RequestConfigSUL-MSG1-Repetition-r18", SI_REQUEST_CONFIG_REPETITION_R18),
]);

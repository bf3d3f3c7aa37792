//! When a UE is paged.

use crate::nr::per::notation::*;

pub const FIRST_OCCASION_OF_PO_V1710: Type = choice(&[
    field("sCS480KHZoneEighthT", list(1, 4, &int(0, 35839))),
    field("sCS480KHZoneSixteenthT", list(1, 4, &int(0, 71679))),
]);

pub const PCCH_CONFIG: Type = sequence(&[
    field("defaultPagingCycle", named("rf32 rf64 rf128 rf256")),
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
    field("ns", named("four two one")),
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
    ELLIPSIS,
    group(&[optional("nrofPDCCH-MonitoringOccasionPerSSB-InPO-r16", int(2, 4))]),
    group(&[
        optional("ranPagingInIdlePO-r17", TRUE),
        optional("firstPDCCH-MonitoringOccasionOfPO-v1710", FIRST_OCCASION_OF_PO_V1710),
    ]),
]);

pub const PEI_CONFIG_R17: Type = sequence(&[
    field("po-NumPerPEI-r17", named("po1 po2 po4 po8")),
    field("payloadSizeDCI-2-7-r17", int(1, 43)),
    field("pei-FrameOffset-r17", int(0, 16)),
    field("subgroupConfig-r17", SUBGROUP_CONFIG_R17),
    optional("lastUsedCellOnly-r17", TRUE),
    ELLIPSIS,
]);

const SUBGROUP_CONFIG_R17: Type = sequence(&[
    field("subgroupsNumPerPO-r17", int(1, 8)),
    optional("subgroupsNumForUEID-r17", int(1, 8)),
    ELLIPSIS,
]);

/// As `PDCCH-ConfigCommon` has it, where the last three have other names than in `PCCH-Config`.
pub const FIRST_OCCASION_OF_PO: Type = choice(&[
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
    field("sCS120KHZquarterT-SCS60KHZoneEighthT-SCS30KHZoneSixteenthT", list(1, 4, &int(0, 4479))),
    field("sCS120KHZoneEighthT-SCS60KHZoneSixteenthT", list(1, 4, &int(0, 8959))),
    field("sCS120KHZoneSixteenthT", list(1, 4, &int(0, 17919))),
]);

pub const FIRST_OCCASION_OF_PEI_R17: Type = choice(&[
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
    field("sCS480KHZhalfT-SCS120KHZoneEighthT-SCS60KHZoneSixteenthT", list(1, 4, &int(0, 8959))),
    field("sCS480KHZquarterT-SCS120KHZoneSixteenthT", list(1, 4, &int(0, 17919))),
    field("sCS480KHZoneEighthT", list(1, 4, &int(0, 35839))),
    field("sCS480KHZoneSixteenthT", list(1, 4, &int(0, 71679))),
]);

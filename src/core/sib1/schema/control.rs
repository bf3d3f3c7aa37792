//! Where a UE looks for the downlink control channel.

use super::ENABLED;
use super::paging::{FIRST_OCCASION_OF_PEI_R17, FIRST_OCCASION_OF_PO, FIRST_OCCASION_OF_PO_V1710};
use crate::nr::per::notation::*;

pub const PDCCH_CONFIG_COMMON: Type = sequence(&[
    optional("controlResourceSetZero", CONTROL_RESOURCE_SET_ZERO),
    optional("commonControlResourceSet", CONTROL_RESOURCE_SET),
    optional("searchSpaceZero", SEARCH_SPACE_ZERO),
    optional("commonSearchSpaceList", list(1, 4, &SEARCH_SPACE)),
    optional("searchSpaceSIB1", SEARCH_SPACE_ID),
    optional("searchSpaceOtherSystemInformation", SEARCH_SPACE_ID),
    optional("pagingSearchSpace", SEARCH_SPACE_ID),
    optional("ra-SearchSpace", SEARCH_SPACE_ID),
    ELLIPSIS,
    group(&[optional("firstPDCCH-MonitoringOccasionOfPO", FIRST_OCCASION_OF_PO)]),
    group(&[optional("commonSearchSpaceListExt-r16", list(1, 4, &SEARCH_SPACE_EXT_R16))]),
    group(&[
        optional(
            "sdt-SearchSpace-r17",
            choice(&[
                field("newSearchSpace", SEARCH_SPACE),
                field("existingSearchSpace", SEARCH_SPACE_ID),
            ]),
        ),
        optional("searchSpaceMCCH-r17", SEARCH_SPACE_ID),
        optional("searchSpaceMTCH-r17", SEARCH_SPACE_ID),
        optional("commonSearchSpaceListExt2-r17", list(1, 4, &SEARCH_SPACE_EXT_V1700)),
        optional("firstPDCCH-MonitoringOccasionOfPO-v1710", FIRST_OCCASION_OF_PO_V1710),
        optional(
            "pei-ConfigBWP-r17",
            sequence(&[
                field("pei-SearchSpace-r17", SEARCH_SPACE_ID),
                field("firstPDCCH-MonitoringOccasionOfPEI-O-r17", FIRST_OCCASION_OF_PEI_R17),
            ]),
        ),
    ]),
    group(&[optional("followUnifiedTCI-State-v1720", ENABLED)]),
    group(&[
        optional("applyIndicatedTCI-State-r18", named("first second both none")),
        optional("commonSearchSpaceListExt-r18", list(1, 4, &SEARCH_SPACE_EXT_V1800)),
        optional("searchSpaceMulticastMCCH-r18", SEARCH_SPACE_ID),
        optional("searchSpaceMulticastMTCH-r18", SEARCH_SPACE_ID),
    ]),
]);

pub const CONTROL_RESOURCE_SET_ZERO: Type = int(0, 15);

const CONTROL_RESOURCE_SET: Type = sequence(&[
    field("controlResourceSetId", CONTROL_RESOURCE_SET_ID),
    field("frequencyDomainResources", bits(45)),
    field("duration", int(1, 3)),
    field(
        "cce-REG-MappingType",
        choice(&[
            field(
                "interleaved",
                sequence(&[
                    field("reg-BundleSize", named("n2 n3 n6")),
                    field("interleaverSize", named("n2 n3 n6")),
                    optional("shiftIndex", int(0, 274)),
                ]),
            ),
            field("nonInterleaved", NULL),
        ]),
    ),
    field("precoderGranularity", named("sameAsREG-bundle allContiguousRBs")),
    optional("tci-StatesPDCCH-ToAddList", list(1, 64, &TCI_STATE_ID)),
    optional("tci-StatesPDCCH-ToReleaseList", list(1, 64, &TCI_STATE_ID)),
    optional("tci-PresentInDCI", ENABLED),
    optional("pdcch-DMRS-ScramblingID", int(0, 65535)),
    ELLIPSIS,
    group(&[
        optional("rb-Offset-r16", int(0, 5)),
        optional("tci-PresentDCI-1-2-r16", int(1, 3)),
        optional("coresetPoolIndex-r16", int(0, 1)),
        optional("controlResourceSetId-v1610", int(12, 15)),
    ]),
    group(&[optional("followUnifiedTCI-State-r17", ENABLED)]),
    group(&[optional("applyIndicatedTCI-State-r18", named("first second both none"))]),
]);

const CONTROL_RESOURCE_SET_ID: Type = int(0, 11);

const TCI_STATE_ID: Type = int(0, 127);

pub const SEARCH_SPACE_ZERO: Type = int(0, 15);

const SEARCH_SPACE: Type = sequence(&[
    field("searchSpaceId", SEARCH_SPACE_ID),
    optional("controlResourceSetId", CONTROL_RESOURCE_SET_ID),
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
    optional("monitoringSymbolsWithinSlot", bits(14)),
    optional(
        "nrofCandidates",
        sequence(&[
            field("aggregationLevel1", CANDIDATES),
            field("aggregationLevel2", CANDIDATES),
            field("aggregationLevel4", CANDIDATES),
            field("aggregationLevel8", CANDIDATES),
            field("aggregationLevel16", CANDIDATES),
        ]),
    ),
    optional(
        "searchSpaceType",
        choice(&[
            field(
                "common",
                sequence(&[
                    optional("dci-Format0-0-AndFormat1-0", sequence(&[ELLIPSIS])),
                    optional(
                        "dci-Format2-0",
                        sequence(&[
                            field(
                                "nrofCandidates-SFI",
                                sequence(&[
                                    optional("aggregationLevel1", named("n1 n2")),
                                    optional("aggregationLevel2", named("n1 n2")),
                                    optional("aggregationLevel4", named("n1 n2")),
                                    optional("aggregationLevel8", named("n1 n2")),
                                    optional("aggregationLevel16", named("n1 n2")),
                                ]),
                            ),
                            ELLIPSIS,
                        ]),
                    ),
                    optional("dci-Format2-1", sequence(&[ELLIPSIS])),
                    optional("dci-Format2-2", sequence(&[ELLIPSIS])),
                    optional(
                        "dci-Format2-3",
                        sequence(&[
                            optional("dummy1", named("sl1 sl2 sl4 sl5 sl8 sl10 sl16 sl20")),
                            field("dummy2", named("n1 n2")),
                            ELLIPSIS,
                        ]),
                    ),
                ]),
            ),
            field(
                "ue-Specific",
                sequence(&[
                    field("dci-Formats", named("formats0-0-And-1-0 formats0-1-And-1-1")),
                    ELLIPSIS,
                    group(&[
                        optional("dci-Formats-MT-r16", named("formats2-5")),
                        optional(
                            "dci-FormatsSL-r16",
                            named(
                                "formats0-0-And-1-0 formats0-1-And-1-1 formats3-0 formats3-1 \
                                 formats3-0-And-3-1",
                            ),
                        ),
                        optional(
                            "dci-FormatsExt-r16",
                            named("formats0-2-And-1-2 formats0-1-And-1-1And-0-2-And-1-2"),
                        ),
                    ]),
                    group(&[
                        optional("dci-FormatsNCR-r18", named("formats2-8")),
                        optional(
                            "dci-FormatsSL-PRS-r18",
                            named(
                                "formats3-2 formats3-0-And-3-2 formats3-0-And-3-1-And-3-2 \
                                 formats3-1-And-3-2",
                            ),
                        ),
                    ]),
                ]),
            ),
        ]),
    ),
]);

const SEARCH_SPACE_ID: Type = int(0, 39);

const CANDIDATES: Type = named("n0 n1 n2 n3 n4 n5 n6 n8");

const SEARCH_SPACE_EXT_R16: Type = sequence(&[
    optional("controlResourceSetId-r16", int(0, 15)),
    optional(
        "searchSpaceType-r16",
        sequence(&[field(
            "common-r16",
            sequence(&[
                optional(
                    "dci-Format2-4-r16",
                    sequence(&[
                        field("nrofCandidates-CI-r16", ONE_OR_TWO_CANDIDATES_R16),
                        ELLIPSIS,
                    ]),
                ),
                optional(
                    "dci-Format2-5-r16",
                    sequence(&[
                        field("nrofCandidates-IAB-r16", ONE_OR_TWO_CANDIDATES_R16),
                        ELLIPSIS,
                    ]),
                ),
                optional("dci-Format2-6-r16", sequence(&[ELLIPSIS])),
                ELLIPSIS,
            ]),
        )]),
    ),
    optional("searchSpaceGroupIdList-r16", list(1, 2, &int(0, 1))),
    optional("freqMonitorLocations-r16", bits(5)),
]);

const ONE_OR_TWO_CANDIDATES_R16: Type = sequence(&[
    optional("aggregationLevel1-r16", named("n1 n2")),
    optional("aggregationLevel2-r16", named("n1 n2")),
    optional("aggregationLevel4-r16", named("n1 n2")),
    optional("aggregationLevel8-r16", named("n1 n2")),
    optional("aggregationLevel16-r16", named("n1 n2")),
]);

const SEARCH_SPACE_EXT_V1700: Type = sequence(&[
    optional(
        "monitoringSlotPeriodicityAndOffset-v1710",
        choice(&[
            field("sl32", int(0, 31)),
            field("sl64", int(0, 63)),
            field("sl128", int(0, 127)),
            field("sl5120", int(0, 5119)),
            field("sl10240", int(0, 10239)),
            field("sl20480", int(0, 20479)),
        ]),
    ),
    optional(
        "monitoringSlotsWithinSlotGroup-r17",
        choice(&[field("slotGroupLength4-r17", bits(4)), field("slotGroupLength8-r17", bits(8))]),
    ),
    optional("duration-r17", int(4, 20476)),
    optional(
        "searchSpaceType-r17",
        sequence(&[field(
            "common-r17",
            sequence(&[
                optional("dci-Format4-0-r17", sequence(&[ELLIPSIS])),
                optional("dci-Format4-1-r17", sequence(&[ELLIPSIS])),
                optional("dci-Format4-2-r17", sequence(&[ELLIPSIS])),
                optional("dci-Format4-1-AndFormat4-2-r17", sequence(&[ELLIPSIS])),
                optional(
                    "dci-Format2-7-r17",
                    sequence(&[
                        field(
                            "nrofCandidates-PEI-r17",
                            sequence(&[
                                optional("aggregationLevel4-r17", named("n0 n1 n2 n3 n4")),
                                optional("aggregationLevel8-r17", named("n0 n1 n2")),
                                optional("aggregationLevel16-r17", named("n0 n1")),
                            ]),
                        ),
                        ELLIPSIS,
                    ]),
                ),
            ]),
        )]),
    ),
    optional("searchSpaceGroupIdList-r17", list(1, 3, &int(0, 2))),
    optional("searchSpaceLinkingId-r17", int(0, 39)),
]);

const SEARCH_SPACE_EXT_V1800: Type = sequence(&[optional(
    "searchSpaceType-r18",
    choice(&[
        field(
            "common-r18",
            sequence(&[optional("dci-Format2-9-r18", sequence(&[ELLIPSIS])), ELLIPSIS]),
        ),
        field(
            "ue-Specific-r18",
            sequence(&[
                optional("dci-FormatsMC-r18", named("formats0-3 formats1-3 formats0-3-And-1-3")),
                ELLIPSIS,
            ]),
        ),
    ]),
)]);

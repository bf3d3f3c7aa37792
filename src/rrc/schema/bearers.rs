//! Radio bearers, with their SDAP, PDCP and security.

use fgauth_core::nr::per::notation::*;

use super::one_of;

pub const RADIO_BEARER_CONFIG: Type = sequence(&[
    optional("srb-ToAddModList", list(1, 2, &SRB_TO_ADD_MOD)),
    optional("srb3-ToRelease", TRUE),
    optional("drb-ToAddModList", list(1, 29, &DRB_TO_ADD_MOD)),
    optional("drb-ToReleaseList", list(1, 29, &DRB_IDENTITY)),
    optional("securityConfig", SECURITY_CONFIG),
    ELLIPSIS,
]);

const SRB_TO_ADD_MOD: Type = sequence(&[
    field("srb-Identity", SRB_IDENTITY),
    optional("reestablishPDCP", TRUE),
    optional("discardOnPDCP", TRUE),
    optional("pdcp-Config", PDCP_CONFIG),
    ELLIPSIS,
]);

pub const SRB_IDENTITY: Type = int(1, 3);

const PDCP_CONFIG: Type = sequence(&[
    optional(
        "drb",
        sequence(&[
            optional("discardTimer", one_of(16)),
            optional("pdcp-SN-SizeUL", named("len12bits len18bits")),
            optional("pdcp-SN-SizeDL", named("len12bits len18bits")),
            field(
                "headerCompression",
                choice(&[
                    field("notUsed", NULL),
                    field(
                        "rohc",
                        sequence(&[
                            optional("maxCID", int(1, 16383)),
                            field(
                                "profiles",
                                sequence(&[
                                    field("profile0x0001", BOOLEAN),
                                    field("profile0x0002", BOOLEAN),
                                    field("profile0x0003", BOOLEAN),
                                    field("profile0x0004", BOOLEAN),
                                    field("profile0x0006", BOOLEAN),
                                    field("profile0x0101", BOOLEAN),
                                    field("profile0x0102", BOOLEAN),
                                    field("profile0x0103", BOOLEAN),
                                    field("profile0x0104", BOOLEAN),
                                ]),
                            ),
                            optional("drb-ContinueROHC", TRUE),
                        ]),
                    ),
                    field(
                        "uplinkOnlyROHC",
                        sequence(&[
                            optional("maxCID", int(1, 16383)),
                            field("profiles", sequence(&[field("profile0x0006", BOOLEAN)])),
                            optional("drb-ContinueROHC", TRUE),
                        ]),
                    ),
                    ELLIPSIS,
                ]),
            ),
            optional("integrityProtection", named("enabled")),
            optional("statusReportRequired", TRUE),
            optional("outOfOrderDelivery", TRUE),
        ]),
    ),
    optional(
        "moreThanOneRLC",
        sequence(&[
            field(
                "primaryPath",
                sequence(&[
                    optional("cellGroup", CELL_GROUP_ID),
                    optional("logicalChannel", LOGICAL_CHANNEL_IDENTITY),
                ]),
            ),
            optional("ul-DataSplitThreshold", one_of(32)),
            optional("pdcp-Duplication", BOOLEAN),
        ]),
    ),
    optional("t-Reordering", one_of(64)),
    ELLIPSIS,
    group(&[optional("cipheringDisabled", TRUE)]),
]);

pub const CELL_GROUP_ID: Type = int(0, 3);

pub const LOGICAL_CHANNEL_IDENTITY: Type = int(1, 32);

const DRB_TO_ADD_MOD: Type = sequence(&[
    optional(
        "cnAssociation",
        choice(&[field("eps-BearerIdentity", int(0, 15)), field("sdap-Config", SDAP_CONFIG)]),
    ),
    field("drb-Identity", DRB_IDENTITY),
    optional("reestablishPDCP", TRUE),
    optional("recoverPDCP", TRUE),
    optional("pdcp-Config", PDCP_CONFIG),
    ELLIPSIS,
]);

const SDAP_CONFIG: Type = sequence(&[
    field("pdu-Session", int(0, 255)),
    field("sdap-HeaderDL", named("present absent")),
    field("sdap-HeaderUL", named("present absent")),
    field("defaultDRB", BOOLEAN),
    optional("mappedQoS-FlowsToAdd", list(1, 64, &QFI)),
    optional("mappedQoS-FlowsToRelease", list(1, 64, &QFI)),
    ELLIPSIS,
]);

const QFI: Type = int(0, 63);

pub const DRB_IDENTITY: Type = int(1, 32);

const SECURITY_CONFIG: Type = sequence(&[
    optional("securityAlgorithmConfig", SECURITY_ALGORITHM_CONFIG),
    optional("keyToUse", named("master secondary")),
    ELLIPSIS,
]);

pub const SECURITY_ALGORITHM_CONFIG: Type = sequence(&[
    field("cipheringAlgorithm", CIPHERING_ALGORITHM),
    optional("integrityProtAlgorithm", INTEGRITY_PROT_ALGORITHM),
    ELLIPSIS,
]);

const CIPHERING_ALGORITHM: Type = named("nea0 nea1 nea2 nea3 spare4 spare3 spare2 spare1 ...");

const INTEGRITY_PROT_ALGORITHM: Type = named("nia0 nia1 nia2 nia3 spare4 spare3 spare2 spare1 ...");

//! The dedicated messages of TS 38.331, Release 18, as far as we read them.
//!
//! A field that we do not need is described only if one that we need comes after it, and then
//! its values have no names. Additions carry their own lengths, so most are left out.

mod bearers;
mod cell_group;
mod meas_objects;
mod measurements;

use fgauth_core::nr::per::notation::*;
use fgauth_core::sib1::schema::PLMN_IDENTITY;

use self::bearers::{RADIO_BEARER_CONFIG, SECURITY_ALGORITHM_CONFIG};
use self::cell_group::CELL_GROUP_CONFIG;
use self::measurements::MEAS_CONFIG;

/// A message of the usual form, around the fields of its one known critical extension.
macro_rules! transaction {
    ($name:literal, $fields:expr) => {
        field(
            $name,
            sequence(&[
                field("rrc-TransactionIdentifier", int(0, 3)),
                field(
                    "criticalExtensions",
                    choice(&[field($name, $fields), field("criticalExtensionsFuture", REST)]),
                ),
            ]),
        )
    };
}

pub const UL_CCCH: Type = choice(&[
    field(
        "c1",
        choice(&[
            field("rrcSetupRequest", RRC_SETUP_REQUEST),
            field("rrcResumeRequest", REST),
            field("rrcReestablishmentRequest", REST),
            field("rrcSystemInfoRequest", REST),
        ]),
    ),
    field("messageClassExtension", REST),
]);

const RRC_SETUP_REQUEST: Type = sequence(&[field("rrcSetupRequest", RRC_SETUP_REQUEST_IES)]);

const RRC_SETUP_REQUEST_IES: Type = sequence(&[
    field("ue-Identity", INITIAL_UE_IDENTITY),
    field("establishmentCause", one_of(16)),
    field("spare", bits(1)),
]);

const INITIAL_UE_IDENTITY: Type =
    choice(&[field("ng-5G-S-TMSI-Part1", bits(39)), field("randomValue", bits(39))]);

pub const UL_CCCH1: Type = choice(&[
    field(
        "c1",
        choice(&[
            field("rrcResumeRequest1", REST),
            field("spare3", NULL),
            field("spare2", NULL),
            field("spare1", NULL),
        ]),
    ),
    field("messageClassExtension", REST),
]);

pub const DL_CCCH: Type = choice(&[
    field(
        "c1",
        choice(&[
            field("rrcReject", REST),
            transaction!("rrcSetup", RRC_SETUP_IES),
            field("spare2", NULL),
            field("spare1", NULL),
        ]),
    ),
    field("messageClassExtension", REST),
]);

const RRC_SETUP_IES: Type = sequence(&[
    field("radioBearerConfig", RADIO_BEARER_CONFIG),
    field("masterCellGroup", containing(&CELL_GROUP_CONFIG)),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

pub const UL_DCCH: Type = choice(&[
    field(
        "c1",
        choice(&[
            field("measurementReport", REST),
            field("rrcReconfigurationComplete", REST),
            transaction!("rrcSetupComplete", RRC_SETUP_COMPLETE_IES),
            field("rrcReestablishmentComplete", REST),
            transaction!("rrcResumeComplete", RRC_RESUME_COMPLETE_IES),
            field("securityModeComplete", REST),
            field("securityModeFailure", REST),
            field("ulInformationTransfer", UL_INFORMATION_TRANSFER),
            field("locationMeasurementIndication", REST),
            field("ueCapabilityInformation", REST),
            field("counterCheckResponse", REST),
            field("ueAssistanceInformation", REST),
            field("failureInformation", REST),
            field("ulInformationTransferMRDC", REST),
            field("scgFailureInformation", REST),
            field("scgFailureInformationEUTRA", REST),
        ]),
    ),
    field("messageClassExtension", REST),
]);

const RRC_SETUP_COMPLETE_IES: Type = sequence(&[
    field("selectedPLMN-Identity", int(1, 12)),
    optional("registeredAMF", REGISTERED_AMF),
    optional("guami-Type", one_of(2)),
    optional("s-NSSAI-List", list(1, 8, &S_NSSAI)),
    field("dedicatedNAS-Message", DEDICATED_NAS_MESSAGE),
    optional(
        "ng-5G-S-TMSI-Value",
        choice(&[field("ng-5G-S-TMSI", bits(48)), field("ng-5G-S-TMSI-Part2", bits(9))]),
    ),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

const REGISTERED_AMF: Type =
    sequence(&[optional("plmn-Identity", PLMN_IDENTITY), field("amf-Identifier", bits(24))]);

const S_NSSAI: Type = choice(&[field("sst", bits(8)), field("sst-SD", bits(32))]);

/// An OCTET STRING, which we wrap to learn where it stands. That takes no bits.
const DEDICATED_NAS_MESSAGE: Type = sequence(&[field("bytes", OCTETS), field("end", POSITION)]);

const RRC_RESUME_COMPLETE_IES: Type = sequence(&[
    optional("dedicatedNAS-Message", DEDICATED_NAS_MESSAGE),
    optional("selectedPLMN-Identity", REST),
    optional("uplinkTxDirectCurrentList", REST),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

const UL_INFORMATION_TRANSFER: Type = sequence(&[field(
    "criticalExtensions",
    choice(&[
        field("ulInformationTransfer", UL_INFORMATION_TRANSFER_IES),
        field("criticalExtensionsFuture", REST),
    ]),
)]);

const UL_INFORMATION_TRANSFER_IES: Type = sequence(&[
    optional("dedicatedNAS-Message", DEDICATED_NAS_MESSAGE),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

pub const DL_DCCH: Type = choice(&[
    field(
        "c1",
        choice(&[
            transaction!("rrcReconfiguration", RRC_RECONFIGURATION_IES),
            field("rrcResume", REST),
            transaction!("rrcRelease", RRC_RELEASE_IES),
            field("rrcReestablishment", REST),
            transaction!("securityModeCommand", SECURITY_MODE_COMMAND_IES),
            transaction!("dlInformationTransfer", DL_INFORMATION_TRANSFER_IES),
            field("ueCapabilityEnquiry", REST),
            field("counterCheck", REST),
            field("mobilityFromNRCommand", REST),
            field("dlDedicatedMessageSegment-r16", REST),
            field("ueInformationRequest-r16", REST),
            field("dlInformationTransferMRDC-r16", REST),
            field("loggedMeasurementConfiguration-r16", REST),
            field("spare3", NULL),
            field("spare2", NULL),
            field("spare1", NULL),
        ]),
    ),
    field("messageClassExtension", REST),
]);

const RRC_RECONFIGURATION_IES: Type = sequence(&[
    optional("radioBearerConfig", RADIO_BEARER_CONFIG),
    optional("secondaryCellGroup", OCTETS),
    optional("measConfig", MEAS_CONFIG),
    optional("lateNonCriticalExtension", OCTETS),
    optional("nonCriticalExtension", RRC_RECONFIGURATION_V1530),
]);

const SUBCARRIER_SPACING: Type = one_of(8);

const RRC_RECONFIGURATION_V1530: Type = sequence(&[
    optional("masterCellGroup", containing(&CELL_GROUP_CONFIG)),
    optional("fullConfig", TRUE),
    optional("dedicatedNAS-MessageList", list(1, 29, &DEDICATED_NAS_MESSAGE)),
    optional("masterKeyUpdate", MASTER_KEY_UPDATE),
    optional("dedicatedSIB1-Delivery", REST),
    optional("dedicatedSystemInformationDelivery", REST),
    optional("otherConfig", REST),
    optional("nonCriticalExtension", REST),
]);

const MASTER_KEY_UPDATE: Type = sequence(&[
    field("keySetChangeIndicator", BOOLEAN),
    field("nextHopChainingCount", int(0, 7)),
    optional("nas-Container", OCTETS),
    ELLIPSIS,
]);

const RRC_RELEASE_IES: Type = sequence(&[
    optional("redirectedCarrierInfo", REST),
    optional("cellReselectionPriorities", REST),
    optional("suspendConfig", REST),
    optional("deprioritisationReq", REST),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

const SECURITY_MODE_COMMAND_IES: Type = sequence(&[
    field("securityConfigSMC", SECURITY_CONFIG_SMC),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

const SECURITY_CONFIG_SMC: Type =
    sequence(&[field("securityAlgorithmConfig", SECURITY_ALGORITHM_CONFIG), ELLIPSIS]);

const DL_INFORMATION_TRANSFER_IES: Type = sequence(&[
    optional("dedicatedNAS-Message", DEDICATED_NAS_MESSAGE),
    optional("lateNonCriticalExtension", REST),
    optional("nonCriticalExtension", REST),
]);

/// An ENUMERATED with this many names, none of which we need.
const fn one_of(count: i32) -> Type {
    int(0, count - 1)
}

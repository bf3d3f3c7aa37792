//! Whose cell it is, and who may use it.

use crate::nr::per::notation::*;

pub const CELL_ACCESS_RELATED_INFO: Type = sequence(&[
    field("plmn-IdentityInfoList", list(1, 12, &PLMN_IDENTITY_INFO)),
    optional("cellReservedForOtherUse", TRUE),
    ELLIPSIS,
    group(&[
        optional("cellReservedForFutureUse-r16", TRUE),
        optional("npn-IdentityInfoList-r16", list(1, 12, &NPN_IDENTITY_INFO_R16)),
    ]),
    group(&[optional("snpn-AccessInfoList-r17", list(1, 12, &SNPN_ACCESS_INFO_R17))]),
]);

const PLMN_IDENTITY_INFO: Type = sequence(&[
    field("plmn-IdentityList", list(1, 12, &PLMN_IDENTITY)),
    optional("trackingAreaCode", TRACKING_AREA_CODE),
    optional("ranac", RAN_AREA_CODE),
    field("cellIdentity", CELL_IDENTITY),
    field("cellReservedForOperatorUse", named("reserved notReserved")),
    ELLIPSIS,
    group(&[optional("iab-Support-r16", TRUE)]),
    group(&[
        optional("trackingAreaList-r17", list(1, 12, &TRACKING_AREA_CODE)),
        optional("gNB-ID-Length-r17", int(22, 32)),
    ]),
    group(&[optional("mobileIAB-Support-r18", TRUE)]),
]);

pub const PLMN_IDENTITY: Type = sequence(&[
    optional("mcc", list(3, 3, &MCC_MNC_DIGIT)),
    field("mnc", list(2, 3, &MCC_MNC_DIGIT)),
]);

const MCC_MNC_DIGIT: Type = int(0, 9);

const TRACKING_AREA_CODE: Type = bits(24);

const RAN_AREA_CODE: Type = int(0, 255);

const CELL_IDENTITY: Type = bits(36);

const NPN_IDENTITY_INFO_R16: Type = sequence(&[
    field("npn-IdentityList-r16", list(1, 12, &NPN_IDENTITY_R16)),
    field("trackingAreaCode-r16", TRACKING_AREA_CODE),
    optional("ranac-r16", RAN_AREA_CODE),
    field("cellIdentity-r16", CELL_IDENTITY),
    field("cellReservedForOperatorUse-r16", named("reserved notReserved")),
    optional("iab-Support-r16", TRUE),
    ELLIPSIS,
    group(&[optional("gNB-ID-Length-r17", int(22, 32))]),
    group(&[optional("mobileIAB-Support-r18", TRUE)]),
]);

const NPN_IDENTITY_R16: Type = choice(&[
    field(
        "pni-npn-r16",
        sequence(&[
            field("plmn-Identity-r16", PLMN_IDENTITY),
            field("cag-IdentityList-r16", list(1, 12, &CAG_IDENTITY_INFO_R16)),
        ]),
    ),
    field(
        "snpn-r16",
        sequence(&[
            field("plmn-Identity-r16", PLMN_IDENTITY),
            field("nid-List-r16", list(1, 12, &bits(44))),
        ]),
    ),
]);

const CAG_IDENTITY_INFO_R16: Type = sequence(&[
    field("cag-Identity-r16", bits(32)),
    optional("manualCAGselectionAllowed-r16", TRUE),
]);

const SNPN_ACCESS_INFO_R17: Type = sequence(&[
    optional("extCH-Supported-r17", TRUE),
    optional("extCH-WithoutConfigAllowed-r17", TRUE),
    optional("onboardingEnabled-r17", TRUE),
    optional("imsEmergencySupportForSNPN-r17", TRUE),
]);

pub const CONN_EST_FAILURE_CONTROL: Type = sequence(&[
    field("connEstFailCount", named("n1 n2 n3 n4")),
    field("connEstFailOffsetValidity", named("s30 s60 s120 s240 s300 s420 s600 s900")),
    optional("connEstFailOffset", int(0, 15)),
]);

pub const UAC_BARRING_PER_CAT_LIST: Type = list(1, 63, &UAC_BARRING_PER_CAT);

const UAC_BARRING_PER_CAT: Type = sequence(&[
    field("accessCategory", int(1, 63)),
    field("uac-barringInfoSetIndex", UAC_BARRING_INFO_SET_INDEX),
]);

const UAC_BARRING_INFO_SET_INDEX: Type = int(1, 8);

pub const UAC_BARRING_PER_PLMN: Type = sequence(&[
    field("plmn-IdentityIndex", int(1, 12)),
    optional(
        "uac-ACBarringListType",
        choice(&[
            field("uac-ImplicitACBarringList", list(63, 63, &UAC_BARRING_INFO_SET_INDEX)),
            field("uac-ExplicitACBarringList", UAC_BARRING_PER_CAT_LIST),
        ]),
    ),
]);

pub const UAC_BARRING_INFO_SET: Type = sequence(&[
    field("uac-BarringFactor", UAC_BARRING_FACTOR),
    field("uac-BarringTime", named("s4 s8 s16 s32 s64 s128 s256 s512")),
    field("uac-BarringForAccessIdentity", bits(7)),
]);

const UAC_BARRING_FACTOR: Type =
    named("p00 p05 p10 p15 p20 p25 p30 p40 p50 p60 p70 p75 p80 p85 p90 p95");

pub const UAC_ACCESS_CATEGORY1_SELECTION_ASSISTANCE_INFO: Type = named("a b c");

pub const UAC_BARRING_INFO_SET_V1700: Type =
    sequence(&[optional("uac-BarringFactorForAI3-r17", UAC_BARRING_FACTOR)]);

//! A cell group, up to the field that makes a reconfiguration a handover.

use fgauth_core::nr::per::notation::*;

use super::SUBCARRIER_SPACING;
use super::bearers::{CELL_GROUP_ID, DRB_IDENTITY, LOGICAL_CHANNEL_IDENTITY, SRB_IDENTITY};
use super::one_of;

pub const CELL_GROUP_CONFIG: Type = sequence(&[
    field("cellGroupId", CELL_GROUP_ID),
    optional("rlc-BearerToAddModList", list(1, 32, &RLC_BEARER_CONFIG)),
    optional("rlc-BearerToReleaseList", list(1, 32, &LOGICAL_CHANNEL_IDENTITY)),
    optional("mac-CellGroupConfig", MAC_CELL_GROUP_CONFIG),
    optional("physicalCellGroupConfig", PHYSICAL_CELL_GROUP_CONFIG),
    optional("spCellConfig", SP_CELL_CONFIG),
    optional("sCellToAddModList", REST),
    optional("sCellToReleaseList", REST),
    ELLIPSIS,
]);

const RLC_BEARER_CONFIG: Type = sequence(&[
    field("logicalChannelIdentity", LOGICAL_CHANNEL_IDENTITY),
    optional(
        "servedRadioBearer",
        choice(&[field("srb-Identity", SRB_IDENTITY), field("drb-Identity", DRB_IDENTITY)]),
    ),
    optional("reestablishRLC", TRUE),
    optional("rlc-Config", RLC_CONFIG),
    optional("mac-LogicalChannelConfig", LOGICAL_CHANNEL_CONFIG),
    ELLIPSIS,
]);

const RLC_CONFIG: Type = choice(&[
    field("am", sequence(&[field("ul-AM-RLC", UL_AM_RLC), field("dl-AM-RLC", DL_AM_RLC)])),
    field(
        "um-Bi-Directional",
        sequence(&[field("ul-UM-RLC", UL_UM_RLC), field("dl-UM-RLC", DL_UM_RLC)]),
    ),
    field("um-Uni-Directional-UL", sequence(&[field("ul-UM-RLC", UL_UM_RLC)])),
    field("um-Uni-Directional-DL", sequence(&[field("dl-UM-RLC", DL_UM_RLC)])),
    ELLIPSIS,
]);

const UL_AM_RLC: Type = sequence(&[
    optional("sn-FieldLength", SN_FIELD_LENGTH_AM),
    field("t-PollRetransmit", one_of(64)),
    field("pollPDU", one_of(32)),
    field("pollByte", one_of(64)),
    field("maxRetxThreshold", one_of(8)),
]);

const SN_FIELD_LENGTH_AM: Type = named("size12 size18");

const DL_AM_RLC: Type = sequence(&[
    optional("sn-FieldLength", SN_FIELD_LENGTH_AM),
    field("t-Reassembly", T_REASSEMBLY),
    field("t-StatusProhibit", one_of(64)),
]);

const T_REASSEMBLY: Type = one_of(32);

const UL_UM_RLC: Type = sequence(&[optional("sn-FieldLength", SN_FIELD_LENGTH_UM)]);

const SN_FIELD_LENGTH_UM: Type = named("size6 size12");

const DL_UM_RLC: Type = sequence(&[
    optional("sn-FieldLength", SN_FIELD_LENGTH_UM),
    field("t-Reassembly", T_REASSEMBLY),
]);

const LOGICAL_CHANNEL_CONFIG: Type = sequence(&[
    optional(
        "ul-SpecificParameters",
        sequence(&[
            field("priority", int(1, 16)),
            field("prioritisedBitRate", one_of(16)),
            field("bucketSizeDuration", one_of(16)),
            optional("allowedServingCells", list(1, 31, &SERV_CELL_INDEX)),
            optional("allowedSCS-List", list(1, 5, &SUBCARRIER_SPACING)),
            optional("maxPUSCH-Duration", one_of(8)),
            optional("configuredGrantType1Allowed", TRUE),
            optional("logicalChannelGroup", int(0, 7)),
            optional("schedulingRequestID", SCHEDULING_REQUEST_ID),
            field("logicalChannelSR-Mask", BOOLEAN),
            field("logicalChannelSR-DelayTimerApplied", BOOLEAN),
            ELLIPSIS,
        ]),
    ),
    ELLIPSIS,
]);

const SERV_CELL_INDEX: Type = int(0, 31);

const SCHEDULING_REQUEST_ID: Type = int(0, 7);

const MAC_CELL_GROUP_CONFIG: Type = sequence(&[
    optional("drx-Config", setup_release!(DRX_CONFIG)),
    optional("schedulingRequestConfig", SCHEDULING_REQUEST_CONFIG),
    optional("bsr-Config", BSR_CONFIG),
    optional("tag-Config", TAG_CONFIG),
    optional("phr-Config", setup_release!(PHR_CONFIG)),
    field("skipUplinkTxDynamic", BOOLEAN),
    ELLIPSIS,
]);

const DRX_CONFIG: Type = sequence(&[
    field(
        "drx-onDurationTimer",
        choice(&[field("subMilliSeconds", int(1, 31)), field("milliSeconds", one_of(32))]),
    ),
    field("drx-InactivityTimer", one_of(32)),
    field("drx-HARQ-RTT-TimerDL", int(0, 56)),
    field("drx-HARQ-RTT-TimerUL", int(0, 56)),
    field("drx-RetransmissionTimerDL", one_of(32)),
    field("drx-RetransmissionTimerUL", one_of(32)),
    field(
        "drx-LongCycleStartOffset",
        choice(&[
            field("ms10", int(0, 9)),
            field("ms20", int(0, 19)),
            field("ms32", int(0, 31)),
            field("ms40", int(0, 39)),
            field("ms60", int(0, 59)),
            field("ms64", int(0, 63)),
            field("ms70", int(0, 69)),
            field("ms80", int(0, 79)),
            field("ms128", int(0, 127)),
            field("ms160", int(0, 159)),
            field("ms256", int(0, 255)),
            field("ms320", int(0, 319)),
            field("ms512", int(0, 511)),
            field("ms640", int(0, 639)),
            field("ms1024", int(0, 1023)),
            field("ms1280", int(0, 1279)),
            field("ms2048", int(0, 2047)),
            field("ms2560", int(0, 2559)),
            field("ms5120", int(0, 5119)),
            field("ms10240", int(0, 10239)),
        ]),
    ),
    optional(
        "shortDRX",
        sequence(&[field("drx-ShortCycle", one_of(32)), field("drx-ShortCycleTimer", int(1, 16))]),
    ),
    field("drx-SlotOffset", int(0, 31)),
]);

const SCHEDULING_REQUEST_CONFIG: Type = sequence(&[
    optional("schedulingRequestToAddModList", list(1, 8, &SCHEDULING_REQUEST_TO_ADD_MOD)),
    optional("schedulingRequestToReleaseList", list(1, 8, &SCHEDULING_REQUEST_ID)),
]);

const SCHEDULING_REQUEST_TO_ADD_MOD: Type = sequence(&[
    field("schedulingRequestId", SCHEDULING_REQUEST_ID),
    optional("sr-ProhibitTimer", one_of(8)),
    field("sr-TransMax", one_of(8)),
]);

const BSR_CONFIG: Type = sequence(&[
    field("periodicBSR-Timer", one_of(16)),
    field("retxBSR-Timer", one_of(16)),
    optional("logicalChannelSR-DelayTimer", one_of(8)),
    ELLIPSIS,
]);

const TAG_CONFIG: Type = sequence(&[
    optional("tag-ToReleaseList", list(1, 4, &TAG_ID)),
    optional("tag-ToAddModList", list(1, 4, &TAG)),
]);

const TAG_ID: Type = int(0, 3);

const TAG: Type =
    sequence(&[field("tag-Id", TAG_ID), field("timeAlignmentTimer", one_of(8)), ELLIPSIS]);

const PHR_CONFIG: Type = sequence(&[
    field("phr-PeriodicTimer", one_of(8)),
    field("phr-ProhibitTimer", one_of(8)),
    field("phr-Tx-PowerFactorChange", one_of(4)),
    field("multiplePHR", BOOLEAN),
    field("dummy", BOOLEAN),
    field("phr-Type2OtherCell", BOOLEAN),
    field("phr-ModeOtherCG", one_of(2)),
    ELLIPSIS,
]);

const PHYSICAL_CELL_GROUP_CONFIG: Type = sequence(&[
    optional("harq-ACK-SpatialBundlingPUCCH", TRUE),
    optional("harq-ACK-SpatialBundlingPUSCH", TRUE),
    optional("p-NR-FR1", int(-30, 33)),
    field("pdsch-HARQ-ACK-Codebook", one_of(2)),
    optional("tpc-SRS-RNTI", RNTI_VALUE),
    optional("tpc-PUCCH-RNTI", RNTI_VALUE),
    optional("tpc-PUSCH-RNTI", RNTI_VALUE),
    optional("sp-CSI-RNTI", RNTI_VALUE),
    optional("cs-RNTI", setup_release!(RNTI_VALUE)),
    ELLIPSIS,
]);

const RNTI_VALUE: Type = int(0, 65535);

const SP_CELL_CONFIG: Type = sequence(&[
    optional("servCellIndex", SERV_CELL_INDEX),
    optional("reconfigurationWithSync", REST),
    optional("rlf-TimersAndConstants", REST),
    optional("rlmInSyncOutOfSyncThreshold", REST),
    optional("spCellConfigDedicated", REST),
    ELLIPSIS,
]);

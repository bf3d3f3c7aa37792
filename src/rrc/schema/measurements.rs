//! When a UE is to report measurements. This stands before the NAS of a reconfiguration, and is
//! only stepped over.

use fgauth_core::nr::per::notation::*;

use super::meas_objects::{MEAS_OBJECT_TO_ADD_MOD, RSRP_RANGE, RSRQ_RANGE, SINR_RANGE};
use super::one_of;

pub const MEAS_CONFIG: Type = sequence(&[
    optional("measObjectToRemoveList", list(1, 64, &MEAS_OBJECT_ID)),
    optional("measObjectToAddModList", list(1, 64, &MEAS_OBJECT_TO_ADD_MOD)),
    optional("reportConfigToRemoveList", list(1, 64, &REPORT_CONFIG_ID)),
    optional("reportConfigToAddModList", list(1, 64, &REPORT_CONFIG_TO_ADD_MOD)),
    optional("measIdToRemoveList", list(1, 64, &MEAS_ID)),
    optional("measIdToAddModList", list(1, 64, &MEAS_ID_TO_ADD_MOD)),
    optional(
        "s-MeasureConfig",
        choice(&[field("ssb-RSRP", RSRP_RANGE), field("csi-RSRP", RSRP_RANGE)]),
    ),
    optional("quantityConfig", QUANTITY_CONFIG),
    optional("measGapConfig", MEAS_GAP_CONFIG),
    optional("measGapSharingConfig", MEAS_GAP_SHARING_CONFIG),
    ELLIPSIS,
]);

pub const MEAS_OBJECT_ID: Type = int(1, 64);

const REPORT_CONFIG_ID: Type = int(1, 64);

const REPORT_CONFIG_TO_ADD_MOD: Type = sequence(&[
    field("reportConfigId", REPORT_CONFIG_ID),
    field("reportConfig", choice(&[field("reportConfigNR", REPORT_CONFIG_NR), ELLIPSIS])),
]);

const REPORT_CONFIG_NR: Type = sequence(&[field(
    "reportType",
    choice(&[
        field("periodical", PERIODICAL_REPORT_CONFIG),
        field("eventTriggered", EVENT_TRIGGER_CONFIG),
        ELLIPSIS,
    ]),
)]);

const PERIODICAL_REPORT_CONFIG: Type = sequence(&[
    field("rsType", NR_RS_TYPE),
    field("reportInterval", REPORT_INTERVAL),
    field("reportAmount", one_of(8)),
    field("reportQuantityCell", MEAS_REPORT_QUANTITY),
    field("maxReportCells", int(1, 8)),
    optional("reportQuantityRS-Indexes", MEAS_REPORT_QUANTITY),
    optional("maxNrofRS-IndexesToReport", int(1, 32)),
    field("includeBeamMeasurements", BOOLEAN),
    field("useAllowedCellList", BOOLEAN),
    ELLIPSIS,
]);

const NR_RS_TYPE: Type = one_of(2);

const REPORT_INTERVAL: Type = one_of(14);

const MEAS_REPORT_QUANTITY: Type =
    sequence(&[field("rsrp", BOOLEAN), field("rsrq", BOOLEAN), field("sinr", BOOLEAN)]);

const EVENT_TRIGGER_CONFIG: Type = sequence(&[
    field(
        "eventId",
        choice(&[
            field(
                "eventA1",
                sequence(&[
                    field("a1-Threshold", MEAS_TRIGGER_QUANTITY),
                    field("reportOnLeave", BOOLEAN),
                    field("hysteresis", HYSTERESIS),
                    field("timeToTrigger", TIME_TO_TRIGGER),
                ]),
            ),
            field(
                "eventA2",
                sequence(&[
                    field("a2-Threshold", MEAS_TRIGGER_QUANTITY),
                    field("reportOnLeave", BOOLEAN),
                    field("hysteresis", HYSTERESIS),
                    field("timeToTrigger", TIME_TO_TRIGGER),
                ]),
            ),
            field(
                "eventA3",
                sequence(&[
                    field("a3-Offset", MEAS_TRIGGER_QUANTITY_OFFSET),
                    field("reportOnLeave", BOOLEAN),
                    field("hysteresis", HYSTERESIS),
                    field("timeToTrigger", TIME_TO_TRIGGER),
                    field("useAllowedCellList", BOOLEAN),
                ]),
            ),
            field(
                "eventA4",
                sequence(&[
                    field("a4-Threshold", MEAS_TRIGGER_QUANTITY),
                    field("reportOnLeave", BOOLEAN),
                    field("hysteresis", HYSTERESIS),
                    field("timeToTrigger", TIME_TO_TRIGGER),
                    field("useAllowedCellList", BOOLEAN),
                ]),
            ),
            field(
                "eventA5",
                sequence(&[
                    field("a5-Threshold1", MEAS_TRIGGER_QUANTITY),
                    field("a5-Threshold2", MEAS_TRIGGER_QUANTITY),
                    field("reportOnLeave", BOOLEAN),
                    field("hysteresis", HYSTERESIS),
                    field("timeToTrigger", TIME_TO_TRIGGER),
                    field("useAllowedCellList", BOOLEAN),
                ]),
            ),
            field(
                "eventA6",
                sequence(&[
                    field("a6-Offset", MEAS_TRIGGER_QUANTITY_OFFSET),
                    field("reportOnLeave", BOOLEAN),
                    field("hysteresis", HYSTERESIS),
                    field("timeToTrigger", TIME_TO_TRIGGER),
                    field("useAllowedCellList", BOOLEAN),
                ]),
            ),
            ELLIPSIS,
        ]),
    ),
    field("rsType", NR_RS_TYPE),
    field("reportInterval", REPORT_INTERVAL),
    field("reportAmount", one_of(8)),
    field("reportQuantityCell", MEAS_REPORT_QUANTITY),
    field("maxReportCells", int(1, 8)),
    optional("reportQuantityRS-Indexes", MEAS_REPORT_QUANTITY),
    optional("maxNrofRS-IndexesToReport", int(1, 32)),
    field("includeBeamMeasurements", BOOLEAN),
    optional("reportAddNeighMeas", named("setup")),
    ELLIPSIS,
]);

const MEAS_TRIGGER_QUANTITY: Type =
    choice(&[field("rsrp", RSRP_RANGE), field("rsrq", RSRQ_RANGE), field("sinr", SINR_RANGE)]);

const HYSTERESIS: Type = int(0, 30);

const TIME_TO_TRIGGER: Type = one_of(16);

const MEAS_TRIGGER_QUANTITY_OFFSET: Type = choice(&[
    field("rsrp", int(-30, 30)),
    field("rsrq", int(-30, 30)),
    field("sinr", int(-30, 30)),
]);

const MEAS_ID: Type = int(1, 64);

const MEAS_ID_TO_ADD_MOD: Type = sequence(&[
    field("measId", MEAS_ID),
    field("measObjectId", MEAS_OBJECT_ID),
    field("reportConfigId", REPORT_CONFIG_ID),
]);

const QUANTITY_CONFIG: Type =
    sequence(&[optional("quantityConfigNR-List", list(1, 2, &QUANTITY_CONFIG_NR)), ELLIPSIS]);

const QUANTITY_CONFIG_NR: Type = sequence(&[
    field("quantityConfigCell", QUANTITY_CONFIG_RS),
    optional("quantityConfigRS-Index", QUANTITY_CONFIG_RS),
]);

const QUANTITY_CONFIG_RS: Type = sequence(&[
    field("ssb-FilterConfig", FILTER_CONFIG),
    field("csi-RS-FilterConfig", FILTER_CONFIG),
]);

const FILTER_CONFIG: Type = sequence(&[
    optional("filterCoefficientRSRP", FILTER_COEFFICIENT),
    optional("filterCoefficientRSRQ", FILTER_COEFFICIENT),
    optional("filterCoefficientRS-SINR", FILTER_COEFFICIENT),
]);

const FILTER_COEFFICIENT: Type =
    named("fc0 fc1 fc2 fc3 fc4 fc5 fc6 fc7 fc8 fc9 fc11 fc13 fc15 fc17 fc19 spare1 ...");

const MEAS_GAP_CONFIG: Type = sequence(&[optional("gapFR2", setup_release!(GAP_CONFIG)), ELLIPSIS]);

const GAP_CONFIG: Type = sequence(&[
    field("gapOffset", int(0, 159)),
    field("mgl", one_of(6)),
    field("mgrp", one_of(4)),
    field("mgta", one_of(3)),
    ELLIPSIS,
]);

const MEAS_GAP_SHARING_CONFIG: Type =
    sequence(&[optional("gapSharingFR2", setup_release!(one_of(4))), ELLIPSIS]);

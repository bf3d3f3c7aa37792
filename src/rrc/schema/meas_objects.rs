//! What a UE is to measure. It is only stepped over.

use fgauth_core::nr::per::notation::*;

use super::SUBCARRIER_SPACING;
use super::measurements::MEAS_OBJECT_ID;
use super::one_of;

pub const MEAS_OBJECT_TO_ADD_MOD: Type = sequence(&[
    field("measObjectId", MEAS_OBJECT_ID),
    field("measObject", choice(&[field("measObjectNR", MEAS_OBJECT_NR), ELLIPSIS])),
]);

const MEAS_OBJECT_NR: Type = sequence(&[
    optional("ssbFrequency", ARFCN_VALUE_NR),
    optional("ssbSubcarrierSpacing", SUBCARRIER_SPACING),
    optional("smtc1", SSB_MTC),
    optional("smtc2", SSB_MTC2),
    optional("refFreqCSI-RS", ARFCN_VALUE_NR),
    field("referenceSignalConfig", REFERENCE_SIGNAL_CONFIG),
    optional("absThreshSS-BlocksConsolidation", THRESHOLD_NR),
    optional("absThreshCSI-RS-Consolidation", THRESHOLD_NR),
    optional("nrofSS-BlocksToAverage", int(2, 16)),
    optional("nrofCSI-RS-ResourcesToAverage", int(2, 16)),
    field("quantityConfigIndex", int(1, 2)),
    field("offsetMO", Q_OFFSET_RANGE_LIST),
    optional("cellsToRemoveList", list(1, 32, &PHYS_CELL_ID)),
    optional("cellsToAddModList", list(1, 32, &CELLS_TO_ADD_MOD)),
    optional("excludedCellsToRemoveList", PCI_RANGE_INDEX_LIST),
    optional("excludedCellsToAddModList", list(1, 8, &PCI_RANGE_ELEMENT)),
    optional("allowedCellsToRemoveList", PCI_RANGE_INDEX_LIST),
    optional("allowedCellsToAddModList", list(1, 8, &PCI_RANGE_ELEMENT)),
    ELLIPSIS,
]);

const ARFCN_VALUE_NR: Type = int(0, 3279165);

const SSB_MTC: Type = sequence(&[
    field(
        "periodicityAndOffset",
        choice(&[
            field("sf5", int(0, 4)),
            field("sf10", int(0, 9)),
            field("sf20", int(0, 19)),
            field("sf40", int(0, 39)),
            field("sf80", int(0, 79)),
            field("sf160", int(0, 159)),
        ]),
    ),
    field("duration", one_of(5)),
]);

const SSB_MTC2: Type =
    sequence(&[optional("pci-List", list(1, 64, &PHYS_CELL_ID)), field("periodicity", one_of(8))]);

const PHYS_CELL_ID: Type = int(0, 1007);

const REFERENCE_SIGNAL_CONFIG: Type = sequence(&[
    optional("ssb-ConfigMobility", SSB_CONFIG_MOBILITY),
    optional("csi-rs-ResourceConfigMobility", setup_release!(CSI_RS_RESOURCE_CONFIG_MOBILITY)),
]);

const SSB_CONFIG_MOBILITY: Type = sequence(&[
    optional("ssb-ToMeasure", setup_release!(SSB_TO_MEASURE)),
    field("deriveSSB-IndexFromCell", BOOLEAN),
    optional("ss-RSSI-Measurement", SS_RSSI_MEASUREMENT),
    ELLIPSIS,
]);

const SSB_TO_MEASURE: Type = choice(&[
    field("shortBitmap", bits(4)),
    field("mediumBitmap", bits(8)),
    field("longBitmap", list(64, 64, &BOOLEAN)),
]);

const SS_RSSI_MEASUREMENT: Type =
    sequence(&[field("measurementSlots", list(1, 80, &BOOLEAN)), field("endSymbol", int(0, 3))]);

const CSI_RS_RESOURCE_CONFIG_MOBILITY: Type = sequence(&[
    field("subcarrierSpacing", SUBCARRIER_SPACING),
    field("csi-RS-CellList-Mobility", list(1, 96, &CSI_RS_CELL_MOBILITY)),
    ELLIPSIS,
]);

const CSI_RS_CELL_MOBILITY: Type = sequence(&[
    field("cellId", PHYS_CELL_ID),
    field(
        "csi-rs-MeasurementBW",
        sequence(&[field("nrofPRBs", one_of(5)), field("startPRB", int(0, 2169))]),
    ),
    optional("density", one_of(2)),
    field("csi-rs-ResourceList-Mobility", list(1, 96, &CSI_RS_RESOURCE_MOBILITY)),
]);

const CSI_RS_RESOURCE_MOBILITY: Type = sequence(&[
    field("csi-RS-Index", int(0, 95)),
    field(
        "slotConfig",
        choice(&[
            field("ms4", int(0, 31)),
            field("ms5", int(0, 39)),
            field("ms10", int(0, 79)),
            field("ms20", int(0, 159)),
            field("ms40", int(0, 319)),
        ]),
    ),
    optional(
        "associatedSSB",
        sequence(&[field("ssb-Index", int(0, 63)), field("isQuasiColocated", BOOLEAN)]),
    ),
    field("frequencyDomainAllocation", choice(&[field("row1", bits(4)), field("row2", bits(12))])),
    field("firstOFDMSymbolInTimeDomain", int(0, 13)),
    field("sequenceGenerationConfig", int(0, 1023)),
    ELLIPSIS,
]);

const THRESHOLD_NR: Type = sequence(&[
    optional("thresholdRSRP", RSRP_RANGE),
    optional("thresholdRSRQ", RSRQ_RANGE),
    optional("thresholdSINR", SINR_RANGE),
]);

pub const RSRP_RANGE: Type = int(0, 127);

pub const RSRQ_RANGE: Type = int(0, 127);

pub const SINR_RANGE: Type = int(0, 127);

const Q_OFFSET_RANGE_LIST: Type = sequence(&[
    optional("rsrpOffsetSSB", Q_OFFSET_RANGE),
    optional("rsrqOffsetSSB", Q_OFFSET_RANGE),
    optional("sinrOffsetSSB", Q_OFFSET_RANGE),
    optional("rsrpOffsetCSI-RS", Q_OFFSET_RANGE),
    optional("rsrqOffsetCSI-RS", Q_OFFSET_RANGE),
    optional("sinrOffsetCSI-RS", Q_OFFSET_RANGE),
]);

const Q_OFFSET_RANGE: Type = one_of(31);

const CELLS_TO_ADD_MOD: Type = sequence(&[
    field("physCellId", PHYS_CELL_ID),
    field("cellIndividualOffset", Q_OFFSET_RANGE_LIST),
]);

const PCI_RANGE_INDEX_LIST: Type = list(1, 8, &PCI_RANGE_INDEX);

const PCI_RANGE_INDEX: Type = int(1, 8);

const PCI_RANGE_ELEMENT: Type =
    sequence(&[field("pci-RangeIndex", PCI_RANGE_INDEX), field("pci-Range", PCI_RANGE)]);

const PCI_RANGE: Type = sequence(&[field("start", PHYS_CELL_ID), optional("range", one_of(16))]);
